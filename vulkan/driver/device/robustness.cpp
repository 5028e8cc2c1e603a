#include "vulkan/driver/device/robustness.h"

namespace kiln::vk {

Robustness Robustness::of(const VkDeviceCreateInfo& info) {
  const auto has = [&]<class Features>(VkStructureType type, VkBool32 Features::*member) {
    const auto* features = find_in_chain<Features>(info.pNext, type);
    return features && features->*member;
  };
  using Second = VkPhysicalDeviceRobustness2FeaturesEXT;
  constexpr VkStructureType kSecond = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT;
  return {.buffers = asks_for_robust_buffers(info),
          .buffers2 = has(kSecond, &Second::robustBufferAccess2),
          .images = has(kSecond, &Second::robustImageAccess2) ||
                    has(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                        &VkPhysicalDeviceVulkan13Features::robustImageAccess) ||
                    has(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES,
                        &VkPhysicalDeviceImageRobustnessFeatures::robustImageAccess),
          .null_descriptors = has(kSecond, &Second::nullDescriptor),
          .per_pipeline = has(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT,
                              &VkPhysicalDevicePipelineRobustnessFeaturesEXT::pipelineRobustness)};
}

void Robustness::add(const void* chain) {
  const auto* info =
      find_in_chain<VkPipelineRobustnessCreateInfoEXT>(chain, VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT);
  if (!info) return;
  const auto strictest = std::max({info->storageBuffers, info->uniformBuffers, info->vertexInputs});
  buffers |= strictest >= VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT;
  buffers2 |= strictest >= VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2_EXT;
  images |= info->images >= VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_EXT;
}

}  // namespace kiln::vk
