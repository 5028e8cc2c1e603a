// What a pipeline's file says about its shaders, which is the same for every target.
#pragma once

#include "ir/pipeline_state.h"
#include "ir/shader.h"
#include "isa/object/pipeline.h"

namespace kiln::isa {

/// Adds a shader as it was declared, so before linking changes its interface. The target says where it runs.
void reflect(const ir::Shader& shader, object::Reflection& reflection);

/// ir/ and isa/object/ may not include each other, so each has this enumeration.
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

}  // namespace kiln::isa
