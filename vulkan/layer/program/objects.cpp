#include "vulkan/layer/program/objects.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <span>

#include "vulkan/layer/program/recipe.h"
#include "vulkan/shared/structures.h"

namespace kiln::layer {
namespace {

using Sizes = VkPhysicalDeviceDescriptorBufferPropertiesEXT;

/// By VkDescriptorType.
constexpr std::array kDescriptorSizes = {&Sizes::samplerDescriptorSize,
                                         &Sizes::combinedImageSamplerDescriptorSize,
                                         &Sizes::sampledImageDescriptorSize,
                                         &Sizes::storageImageDescriptorSize,
                                         &Sizes::uniformTexelBufferDescriptorSize,
                                         &Sizes::storageTexelBufferDescriptorSize,
                                         &Sizes::uniformBufferDescriptorSize,
                                         &Sizes::storageBufferDescriptorSize,
                                         &Sizes::uniformBufferDescriptorSize,
                                         &Sizes::storageBufferDescriptorSize,
                                         &Sizes::inputAttachmentDescriptorSize};

/// RADV compiles these into its shaders and need not write them to the set, so Kiln compiles them in too.
std::vector<Sampler> immutable_samplers(const Objects& objects, const VkDescriptorSetLayoutBinding& binding) {
  const VkDescriptorType type = binding.descriptorType;
  const bool has_sampler = type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  if (!has_sampler || binding.pImmutableSamplers == nullptr) return {};
  std::vector<Sampler> samplers;
  for (VkSampler handle : std::span(binding.pImmutableSamplers, binding.descriptorCount))
    samplers.push_back(*objects.samplers.find(handle));
  return samplers;
}

const char* why_foreign(uint32_t type, const std::vector<Sampler>& samplers) {
  if (type >= kDescriptorSizes.size() && type != KILN_DESCRIPTOR_INLINE_UNIFORM_BLOCK)
    return "a shader uses a mutable or other newer kind of descriptor";
  for (const Sampler& sampler : samplers) {
    if (sampler.converts_ycbcr) return "a shader uses a YCbCr sampler";
    if (sampler != samplers.front()) return "a shader uses an array of different immutable samplers";
  }
  return nullptr;
}

RenderPass subpasses_of(const auto& info) {
  RenderPass pass;
  for (const auto& source : std::span(info.pSubpasses, info.subpassCount)) {
    Subpass& subpass = pass.emplace_back(Subpass{.is_plain = source.flags == 0});
    for (const auto& color : std::span(source.pColorAttachments, source.colorAttachmentCount)) {
      const bool is_used = color.attachment != VK_ATTACHMENT_UNUSED;
      subpass.color_formats.push_back(is_used ? info.pAttachments[color.attachment].format : VK_FORMAT_UNDEFINED);
    }
  }
  return pass;
}

}  // namespace

Module::Module(std::vector<uint32_t> spirv)
    : words(std::move(spirv)), hash(XXH3_64bits(words.data(), 4 * words.size())) {}

Module::Module(const VkShaderModuleCreateInfo& info)
    : Module(std::vector(info.pCode, info.pCode + info.codeSize / 4)) {}

Sampler describe_sampler(const NextDevice& next, VkSampler handle, const VkSamplerCreateInfo& info) {
  Sampler sampler = {.converts_ycbcr =
                         vk::find_in_chain<void>(info.pNext, KILN_TYPE(SAMPLER_YCBCR_CONVERSION_INFO)) != nullptr};
  const VkDescriptorGetInfoEXT query = {
      KILN_TYPE(DESCRIPTOR_GET_INFO_EXT), nullptr, VK_DESCRIPTOR_TYPE_SAMPLER, {.pSampler = &handle}};
  next.GetDescriptorEXT(next.handle, &query, sizeof sampler.descriptor, sampler.descriptor.data());
  return sampler;
}

Layout describe_set(const NextDevice& next, const Objects& objects, const Sizes& sizes, VkDescriptorSetLayout handle,
                    const VkDescriptorSetLayoutCreateInfo& info) {
  constexpr VkFlags kKnownFlags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT |
                                  VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
  if ((info.flags & ~kKnownFlags) != 0)
    return {.obstacle = "a set layout is for descriptor buffers, or has other flags"};
  std::vector sources(info.pBindings, info.pBindings + info.bindingCount);
  std::ranges::sort(sources, {}, &VkDescriptorSetLayoutBinding::binding);
  Layout set;
  for (const VkDescriptorSetLayoutBinding& source : sources) {
    if (source.descriptorCount == 0) continue;
    const std::vector<Sampler> samplers = immutable_samplers(objects, source);
    if (const char* reason = why_foreign(source.descriptorType, samplers)) {
      set.foreign.push_back({0, source.binding, reason});
      continue;
    }
    KilnDescriptorBinding& binding = set.bindings.emplace_back(
        KilnDescriptorBinding{sizeof binding, 0, source.binding, source.descriptorType, source.descriptorCount, true});
    binding.stride = binding.type == KILN_DESCRIPTOR_INLINE_UNIFORM_BLOCK ? 1 : sizes.*kDescriptorSizes[binding.type];
    if (binding.type == KILN_DESCRIPTOR_COMBINED_IMAGE_SAMPLER)
      binding.sampler_offset = binding.stride - sizes.samplerDescriptorSize;
    binding.has_immutable_sampler = !samplers.empty();
    if (!samplers.empty()) std::ranges::copy(samplers.front().descriptor, binding.immutable_sampler);
    VkDeviceSize offset = set.dynamic_bytes;
    if (is_dynamic(binding)) {
      set.dynamic_bytes += binding.stride * binding.count;
    } else {
      next.GetDescriptorSetLayoutBindingOffsetEXT(next.handle, handle, binding.binding, &offset);
    }
    binding.offset = offset;
  }
  return set;
}

Layout describe_pipeline_layout(const Objects& objects, const VkPipelineLayoutCreateInfo& info) {
  if (info.flags != 0) return {.obstacle = "the pipeline layout has independent sets, or other flags"};
  Layout layout;
  for (const VkPushConstantRange& range : std::span(info.pPushConstantRanges, info.pushConstantRangeCount))
    layout.push_constant_bytes =
        std::max<uint32_t>(layout.push_constant_bytes, vk::align_up(range.offset + range.size, 16));
  for (uint32_t number = 0; number < info.setLayoutCount; ++number) {
    if (info.pSetLayouts[number] == VK_NULL_HANDLE) continue;
    const std::shared_ptr<const Layout> set = objects.set_layouts.find(info.pSetLayouts[number]);
    if (set->obstacle != nullptr) return *set;
    for (KilnDescriptorBinding binding : set->bindings) {
      binding.set = number;
      if (is_dynamic(binding)) binding.offset += layout.dynamic_bytes;
      layout.bindings.push_back(binding);
    }
    for (const ForeignBinding& each : set->foreign) layout.foreign.push_back({number, each.binding, each.reason});
    layout.dynamic_bytes += set->dynamic_bytes;
  }
  return layout;
}

RenderPass describe_render_pass(const VkRenderPassCreateInfo& info) {
  RenderPass pass = subpasses_of(info);
  const auto* views =
      vk::find_in_chain<VkRenderPassMultiviewCreateInfo>(info.pNext, KILN_TYPE(RENDER_PASS_MULTIVIEW_CREATE_INFO));
  for (uint32_t n = 0; views != nullptr && n < views->subpassCount; ++n)
    pass.at(n).has_views = views->pViewMasks[n] != 0;
  return pass;
}

RenderPass describe_render_pass(const VkRenderPassCreateInfo2& info) {
  RenderPass pass = subpasses_of(info);
  for (uint32_t n = 0; n < info.subpassCount; ++n) {
    pass[n].has_views = info.pSubpasses[n].viewMask != 0;
    pass[n].is_plain &=
        !unknown_in_chain(info.pSubpasses[n].pNext, {KILN_TYPE(SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE)});
  }
  return pass;
}

}  // namespace kiln::layer
