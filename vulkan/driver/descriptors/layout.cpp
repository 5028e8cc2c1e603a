// Places bindings. A set has two groups, images and the rest; the group of the highest binding comes second.
#include "vulkan/driver/descriptors/layout.h"

#include "vulkan/driver/device/limits.h"
#include "vulkan/driver/resources/image.h"

namespace kiln::vk {
namespace {

using Kind = object::DescriptorKind;

constexpr uint32_t kImageBytes = sizeof(reg::ImageDescriptor);
constexpr uint32_t kCombinedSamplerOffset = 80;

/// A sampled image is followed by an FMASK descriptor.
uint32_t stride_of(Kind kind) {
  switch (kind) {
    case Kind::CombinedImageSampler: return 3 * kImageBytes;
    case Kind::SampledImage:
    case Kind::InputAttachment: return 2 * kImageBytes;
    case Kind::StorageImage: return kImageBytes;
    case Kind::InlineUniformBlock: return 1;
    default: return kBufferDescriptorBytes;
  }
}

bool is_image(const SetBinding& binding) { return binding.slot.stride >= kImageBytes; }

bool is_inline(const VkDescriptorSetLayoutBinding& binding) {
  return binding.descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
}

uint32_t descriptors_in(const VkDescriptorSetLayoutBinding& binding) {
  return is_inline(binding) ? 1 : binding.descriptorCount;
}

bool is_supported(const VkDescriptorSetLayoutCreateInfo& info) {
  uint64_t total = 0;
  for (const auto& binding : std::span(info.pBindings, info.bindingCount)) {
    if (is_inline(binding) ? binding.descriptorCount > kMaxInlineBlockBytes
                           : binding.descriptorType > VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT)
      return false;
    total += descriptors_in(binding);
  }
  return total <= kMaxDescriptors;
}

SetBinding make_binding(const VkDescriptorSetLayoutBinding& from) {
  const Kind kind = kind_of(from.descriptorType);
  const bool combined = kind == Kind::CombinedImageSampler;
  SetBinding binding = {
      {0, from.binding, kind, from.descriptorCount, 0, stride_of(kind), combined ? kCombinedSamplerOffset : 0}};
  if ((kind == Kind::Sampler || combined) && from.pImmutableSamplers)
    for (const VkSampler sampler : std::span(from.pImmutableSamplers, from.descriptorCount))
      binding.immutable_samplers.push_back(sampler->descriptor);
  return binding;
}

void place_group(SetLayout& layout, bool images) {
  for (SetBinding& binding : layout.bindings) {
    if (is_image(binding) != images) continue;
    object::DescriptorSlot& slot = binding.slot;
    if (is_dynamic(slot.kind)) {
      slot.offset = layout.dynamic_count * slot.stride;
      layout.dynamic_count += slot.count;
    } else {
      slot.offset = align_up(layout.bytes, std::clamp(slot.stride, kBufferDescriptorBytes, kImageBytes));
      layout.bytes = slot.offset + slot.count * slot.stride;
    }
  }
}

uint32_t room_for_variable_count(const VkDescriptorSetLayoutCreateInfo& info) {
  const auto* flags = find_in_chain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  uint32_t room = kMaxDescriptors;
  bool has_variable = false;
  for (uint32_t i = 0; flags && i < flags->bindingCount; ++i) {
    const bool variable = flags->pBindingFlags[i] & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
    has_variable |= variable;
    if (variable && is_inline(info.pBindings[i])) return kMaxInlineBlockBytes;
    if (!variable) room -= descriptors_in(info.pBindings[i]);
  }
  return has_variable ? room : 0;
}

void get_support(VkDevice, const VkDescriptorSetLayoutCreateInfo* info, VkDescriptorSetLayoutSupport* out) {
  out->supported = is_supported(*info);
  // A set always gets its binding's whole count, so a variable one may take all that the others leave.
  if (auto* variable = find_output<VkDescriptorSetVariableDescriptorCountLayoutSupport>(
          out->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_LAYOUT_SUPPORT))
    variable->maxVariableDescriptorCount = out->supported ? room_for_variable_count(*info) : 0;
}

}  // namespace

DescriptorSetLayout::DescriptorSetLayout(Device& device, const VkDescriptorSetLayoutCreateInfo& info) {
  if (!is_supported(info))
    throw device.gpu.report(
        Failure(VK_ERROR_FEATURE_NOT_PRESENT, "a set layout has too many descriptors, or one of an unsupported type"));
  SetLayout result;
  for (const auto& binding : std::span(info.pBindings, info.bindingCount))
    if (binding.descriptorCount != 0) result.bindings.push_back(make_binding(binding));
  std::ranges::sort(result.bindings, {}, [](const SetBinding& binding) { return binding.slot.binding; });
  const bool images_last = !result.bindings.empty() && is_image(result.bindings.back());
  place_group(result, !images_last);
  place_group(result, images_last);
  layout = std::make_shared<const SetLayout>(std::move(result));
}

PipelineLayout::PipelineLayout(Device& device, const VkPipelineLayoutCreateInfo& info) : gpu(&device.gpu) {
  for (const VkPushConstantRange& range : std::span(info.pPushConstantRanges, info.pushConstantRangeCount))
    push_constant_bytes = std::max<uint32_t>(push_constant_bytes, align_up(range.offset + range.size, 16));
  dynamic_offsets.push_back(push_constant_bytes);
  for (uint32_t set = 0; set < info.setLayoutCount; ++set) {
    sets.push_back(info.pSetLayouts[set] ? info.pSetLayouts[set]->layout : std::make_shared<const SetLayout>());
    const SetLayout& layout = *sets.back();
    for (const SetBinding& binding : layout.bindings) {
      object::DescriptorSlot& slot = slots.emplace_back(binding.slot);
      slot.set = set;
      if (is_dynamic(slot.kind)) slot.offset += dynamic_offsets.back();
    }
    dynamic_offsets.push_back(dynamic_offsets.back() + layout.dynamic_count * kBufferDescriptorBytes);
  }
}

CommandTable layout_commands() {
  return {
      KILN_COMMAND(vkCreateDescriptorSetLayout, kCreate),
      KILN_COMMAND(vkDestroyDescriptorSetLayout, kDestroy),
      KILN_COMMAND(vkGetDescriptorSetLayoutSupport, get_support),
      KILN_COMMAND(vkCreatePipelineLayout, kCreate),
      KILN_COMMAND(vkDestroyPipelineLayout, kDestroy),
  };
}

}  // namespace kiln::vk
