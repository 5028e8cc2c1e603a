// Where a pipeline's descriptors lie in memory: as the driver says, or else as RADV would put them.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "ir/pipeline_state.h"
#include "ir/shader.h"
#include "isa/object/pipeline.h"

namespace kiln::amd {

inline constexpr uint32_t kMaxSets = 32;

struct Layout {
  std::vector<object::DescriptorSlot> slots;  // By set, then by binding.
  uint32_t push_constant_bytes = 0;
  bool has_dynamic_buffer_table = false;
  std::map<std::pair<uint32_t, uint32_t>, SamplerDescriptor> immutable_samplers;  // By set and binding.

  /// Throws if the layout lacks the binding.
  [[nodiscard]] const object::DescriptorSlot& find(uint32_t set, uint32_t binding) const;
};

/// The two layers may not include each other, so each has this enumeration.
constexpr object::DescriptorKind descriptor_kind(DescriptorType type) {
  return static_cast<object::DescriptorKind>(type);
}
static_assert(descriptor_kind(DescriptorType::Sampler) == object::DescriptorKind::Sampler &&
              descriptor_kind(DescriptorType::CombinedImageSampler) == object::DescriptorKind::CombinedImageSampler &&
              descriptor_kind(DescriptorType::SampledImage) == object::DescriptorKind::SampledImage &&
              descriptor_kind(DescriptorType::StorageImage) == object::DescriptorKind::StorageImage &&
              descriptor_kind(DescriptorType::UniformTexelBuffer) == object::DescriptorKind::UniformTexelBuffer &&
              descriptor_kind(DescriptorType::StorageTexelBuffer) == object::DescriptorKind::StorageTexelBuffer &&
              descriptor_kind(DescriptorType::UniformBuffer) == object::DescriptorKind::UniformBuffer &&
              descriptor_kind(DescriptorType::StorageBuffer) == object::DescriptorKind::StorageBuffer &&
              descriptor_kind(DescriptorType::UniformBufferDynamic) == object::DescriptorKind::UniformBufferDynamic &&
              descriptor_kind(DescriptorType::StorageBufferDynamic) == object::DescriptorKind::StorageBufferDynamic &&
              descriptor_kind(DescriptorType::InputAttachment) == object::DescriptorKind::InputAttachment &&
              descriptor_kind(DescriptorType::InlineUniformBlock) == object::DescriptorKind::InlineUniformBlock);

/// A dynamic buffer's descriptor follows the push constants or has a table, and is not in its set.
constexpr bool is_dynamic(object::DescriptorKind kind) {
  return kind == object::DescriptorKind::UniformBufferDynamic || kind == object::DescriptorKind::StorageBufferDynamic;
}

/// Without a layout in the state, it holds the bindings that the shaders name.
Layout make_layout(std::span<const ir::Shader> shaders, const PipelineState& state);

}  // namespace kiln::amd
