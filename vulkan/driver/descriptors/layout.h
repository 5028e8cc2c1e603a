// Set and pipeline layouts. Descriptors lie where RADV puts them.
#pragma once

#include <memory>

#include "isa/amd/registers/descriptors.h"
#include "isa/object/pipeline.h"
#include "vulkan/driver/device/device.h"

namespace kiln::vk {

inline constexpr uint32_t kBufferDescriptorBytes = sizeof(reg::BufferDescriptor);

constexpr bool is_dynamic(object::DescriptorKind kind) {
  return kind == object::DescriptorKind::UniformBufferDynamic || kind == object::DescriptorKind::StorageBufferDynamic;
}

/// The two are numbered alike, but for inline blocks.
constexpr object::DescriptorKind kind_of(VkDescriptorType type) {
  using Kind = object::DescriptorKind;
  return type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? Kind::InlineUniformBlock : static_cast<Kind>(type);
}
constexpr VkDescriptorType type_of(object::DescriptorKind kind) {
  const bool is_inline = kind == object::DescriptorKind::InlineUniformBlock;
  return is_inline ? VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK : static_cast<VkDescriptorType>(kind);
}

/// The elements of an inline block are its bytes.
struct SetBinding {
  object::DescriptorSlot slot;  // A dynamic buffer's offset counts among the set's dynamic buffers.
  std::vector<reg::SamplerDescriptor> immutable_samplers;
  bool operator==(const SetBinding&) const = default;
};

struct SetLayout {
  std::vector<SetBinding> bindings;  // By ascending number, and none empty.
  uint32_t bytes = 0;
  uint32_t dynamic_count = 0;
};

struct DescriptorSetLayout {
  DescriptorSetLayout(Device&, const VkDescriptorSetLayoutCreateInfo& info);
  std::shared_ptr<const SetLayout> layout;  // Sets outlive the handle.
};

struct PipelineLayout {
  PipelineLayout(Device&, const VkPipelineLayoutCreateInfo& info);
  uint32_t set_count() const { return dynamic_offsets.size() - 1; }

  Gpu* gpu;
  std::vector<std::shared_ptr<const SetLayout>> sets;
  std::vector<object::DescriptorSlot> slots;
  uint32_t push_constant_bytes = 0;  // A multiple of 16.
  /// For each set, where its dynamic buffers start after the push constant pointer; then where the last set's end.
  std::vector<uint32_t> dynamic_offsets;
};

}  // namespace kiln::vk

KILN_HANDLE(DescriptorSetLayout);
KILN_HANDLE(PipelineLayout);
