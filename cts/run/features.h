// A physical device's features, properties and extensions, by the names that scripts use.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <set>
#include <string>

#include "cts/script/script.h"

namespace kiln::cts {

/// The features of an extension that is newer than the Vulkan headers, after the number of their structure type.
template <uint32_t kStructureType, size_t kCount = 1>
struct NewerFeatures {
  VkBaseOutStructure header{static_cast<VkStructureType>(kStructureType)};
  std::array<VkBool32, kCount> flags{};
};

struct Features {
  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceIndexTypeUint8FeaturesEXT byte_indices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_INDEX_TYPE_UINT8_FEATURES_EXT};
  VkPhysicalDevicePrimitiveTopologyListRestartFeaturesEXT list_restart{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRIMITIVE_TOPOLOGY_LIST_RESTART_FEATURES_EXT};
  VkPhysicalDeviceDepthClampZeroOneFeaturesEXT depth_clamp{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEPTH_CLAMP_ZERO_ONE_FEATURES_EXT};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR workgroup_layout{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR};
  VkPhysicalDeviceShaderImageAtomicInt64FeaturesEXT image_int64{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT float_bounds{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT};
  VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR uniform_control_flow{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR};
  VkPhysicalDeviceShaderEarlyAndLateFragmentTestsFeaturesAMD early_and_late{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_EARLY_AND_LATE_FRAGMENT_TESTS_FEATURES_AMD};
  VkPhysicalDeviceShaderClockFeaturesKHR clock{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR};
  NewerFeatures<1000201000, 2> compute_derivatives;
  NewerFeatures<1000235000> quad_control;
  NewerFeatures<1000416000, 2> subgroup_rotate;
  NewerFeatures<1000434000> maximal_reconvergence;
  NewerFeatures<1000528000> float_controls_2;
  NewerFeatures<1000544000> expect_assume;
  NewerFeatures<1000558000> relaxed_instructions;
  NewerFeatures<1000564000> replicated_composites;

  /// Links the core structures and those of `extensions`, and returns the first.
  VkPhysicalDeviceFeatures2* chain(const std::set<std::string>& extensions);
};

/// What makes one logical device differ from another. Features that change no result are always on.
struct DeviceRecipe {
  std::set<std::string> extensions;
  bool robust_buffers = false;
  bool operator==(const DeviceRecipe&) const = default;
};

struct Capabilities {
  explicit Capabilities(VkPhysicalDevice device);

  /// Throws Unsupported, naming the first requirement that the device does not meet.
  [[nodiscard]] DeviceRecipe recipe(const Requirements& requirements) const;

  bool claims_every_format = false;
  std::set<std::string> extensions;
  Features features;
  VkPhysicalDeviceProperties2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
};

}  // namespace kiln::cts
