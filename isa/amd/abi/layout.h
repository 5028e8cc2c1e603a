// Where a pipeline's descriptors lie in memory: as the driver says, or else as RADV would put them before RDNA3.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "ir/pipeline_state.h"
#include "ir/shader.h"
#include "isa/object/pipeline.h"
#include "isa/reflect.h"

namespace kiln::amd {

using isa::descriptor_kind;

inline constexpr uint32_t kMaxSets = 32;

struct Layout {
  std::vector<object::DescriptorSlot> slots;  // By set, then by binding.
  uint32_t push_constant_bytes = 0;
  bool has_dynamic_buffer_table = false;
  std::map<std::pair<uint32_t, uint32_t>, SamplerDescriptor> immutable_samplers;  // By set and binding.

  /// Throws if the layout lacks the binding.
  [[nodiscard]] const object::DescriptorSlot& find(uint32_t set, uint32_t binding) const;
};

/// A dynamic buffer's descriptor follows the push constants or has a table, and is not in its set.
constexpr bool is_dynamic(object::DescriptorKind kind) {
  return kind == object::DescriptorKind::UniformBufferDynamic || kind == object::DescriptorKind::StorageBufferDynamic;
}

/// Without a layout in the state, it holds the bindings that the shaders name.
Layout make_layout(std::span<const ir::Shader> shaders, const PipelineState& state);

}  // namespace kiln::amd
