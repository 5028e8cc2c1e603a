// What the driver needs of extensions that are newer than Debian 12's Vulkan headers. The names are Vulkan's, but lie
// in Kiln's namespace, where they hide those of newer headers without a clash.
#pragma once

#include <vulkan/vulkan_core.h>

namespace kiln::vk {

// VK_KHR_maintenance5

inline constexpr auto VK_FORMAT_A1B5G5R5_UNORM_PACK16_KHR = static_cast<VkFormat>(1000470000);
inline constexpr auto VK_FORMAT_A8_UNORM_KHR = static_cast<VkFormat>(1000470001);

struct VkPhysicalDeviceMaintenance5PropertiesKHR {
  static constexpr auto kType = static_cast<VkStructureType>(1000470001);
  VkStructureType sType;
  void* pNext;
  VkBool32 earlyFragmentMultisampleCoverageAfterSampleCounting;
  VkBool32 earlyFragmentSampleMaskTestBeforeSampleCounting;
  VkBool32 depthStencilSwizzleOneSupport;
  VkBool32 polygonModePointSize;
  VkBool32 nonStrictSinglePixelWideLinesUseParallelogram;
  VkBool32 nonStrictWideLinesUseParallelogram;
};

struct VkPipelineCreateFlags2CreateInfoKHR {
  static constexpr auto kType = static_cast<VkStructureType>(1000470005);
  VkStructureType sType;
  const void* pNext;
  VkFlags64 flags;
};

struct VkDeviceImageSubresourceInfoKHR {
  VkStructureType sType;
  const void* pNext;
  const VkImageCreateInfo* pCreateInfo;
  const VkImageSubresource2EXT* pSubresource;
};

using PFN_vkCmdBindIndexBuffer2KHR = void (*)(VkCommandBuffer, VkBuffer, VkDeviceSize, VkDeviceSize, VkIndexType);
using PFN_vkGetRenderingAreaGranularityKHR = void (*)(VkDevice, const void*, VkExtent2D*);
using PFN_vkGetImageSubresourceLayout2KHR = PFN_vkGetImageSubresourceLayout2EXT;
using PFN_vkGetDeviceImageSubresourceLayoutKHR = void (*)(VkDevice, const VkDeviceImageSubresourceInfoKHR*,
                                                          VkSubresourceLayout2EXT*);

// VK_KHR_maintenance6

struct VkPhysicalDeviceMaintenance6PropertiesKHR {
  static constexpr auto kType = static_cast<VkStructureType>(1000545001);
  VkStructureType sType;
  void* pNext;
  VkBool32 blockTexelViewCompatibleMultipleLayers;
  uint32_t maxCombinedImageSamplerDescriptorCount;
  VkBool32 fragmentShadingRateClampCombinerInputs;
};

struct VkBindMemoryStatusKHR {
  static constexpr auto kType = static_cast<VkStructureType>(1000545002);
  VkStructureType sType;
  const void* pNext;
  VkResult* pResult;
};

struct VkBindDescriptorSetsInfoKHR {
  static constexpr auto kType = static_cast<VkStructureType>(1000545003);
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags stageFlags;
  VkPipelineLayout layout;
  uint32_t firstSet;
  uint32_t descriptorSetCount;
  const VkDescriptorSet* pDescriptorSets;
  uint32_t dynamicOffsetCount;
  const uint32_t* pDynamicOffsets;
};

struct VkPushConstantsInfoKHR {
  static constexpr auto kType = static_cast<VkStructureType>(1000545004);
  VkStructureType sType;
  const void* pNext;
  VkPipelineLayout layout;
  VkShaderStageFlags stageFlags;
  uint32_t offset;
  uint32_t size;
  const void* pValues;
};

struct VkPushDescriptorSetInfoKHR {
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags stageFlags;
  VkPipelineLayout layout;
  uint32_t set;
  uint32_t descriptorWriteCount;
  const VkWriteDescriptorSet* pDescriptorWrites;
};

struct VkPushDescriptorSetWithTemplateInfoKHR {
  VkStructureType sType;
  const void* pNext;
  VkDescriptorUpdateTemplate descriptorUpdateTemplate;
  VkPipelineLayout layout;
  uint32_t set;
  const void* pData;
};

using PFN_vkCmdBindDescriptorSets2KHR = void (*)(VkCommandBuffer, const VkBindDescriptorSetsInfoKHR*);
using PFN_vkCmdPushConstants2KHR = void (*)(VkCommandBuffer, const VkPushConstantsInfoKHR*);
using PFN_vkCmdPushDescriptorSet2KHR = void (*)(VkCommandBuffer, const VkPushDescriptorSetInfoKHR*);
using PFN_vkCmdPushDescriptorSetWithTemplate2KHR = void (*)(VkCommandBuffer,
                                                            const VkPushDescriptorSetWithTemplateInfoKHR*);

// VK_KHR_compute_shader_derivatives

struct VkPhysicalDeviceComputeShaderDerivativesPropertiesKHR {
  static constexpr auto kType = static_cast<VkStructureType>(1000511000);
  VkStructureType sType;
  void* pNext;
  VkBool32 meshAndTaskShaderDerivatives;
};

// VK_EXT_shader_object

using VkShaderEXT = struct Shader*;

inline constexpr auto VK_INCOMPATIBLE_SHADER_BINARY_EXT = static_cast<VkResult>(1000482000);
enum VkShaderCodeTypeEXT : uint32_t { VK_SHADER_CODE_TYPE_BINARY_EXT, VK_SHADER_CODE_TYPE_SPIRV_EXT };

struct VkPhysicalDeviceShaderObjectPropertiesEXT {
  static constexpr auto kType = static_cast<VkStructureType>(1000482001);
  VkStructureType sType;
  void* pNext;
  uint8_t shaderBinaryUUID[VK_UUID_SIZE];
  uint32_t shaderBinaryVersion;
};

struct VkShaderCreateInfoEXT {
  static constexpr auto kType = static_cast<VkStructureType>(1000482002);
  VkStructureType sType;
  const void* pNext;
  VkFlags flags;
  VkShaderStageFlagBits stage;
  VkShaderStageFlags nextStage;
  VkShaderCodeTypeEXT codeType;
  size_t codeSize;
  const void* pCode;
  const char* pName;
  uint32_t setLayoutCount;
  const VkDescriptorSetLayout* pSetLayouts;
  uint32_t pushConstantRangeCount;
  const VkPushConstantRange* pPushConstantRanges;
  const VkSpecializationInfo* pSpecializationInfo;
};

using PFN_vkCreateShadersEXT = VkResult (*)(VkDevice, uint32_t, const VkShaderCreateInfoEXT*,
                                            const VkAllocationCallbacks*, VkShaderEXT*);
using PFN_vkDestroyShaderEXT = void (*)(VkDevice, VkShaderEXT, const VkAllocationCallbacks*);
using PFN_vkGetShaderBinaryDataEXT = VkResult (*)(VkDevice, VkShaderEXT, size_t*, void*);
using PFN_vkCmdBindShadersEXT = void (*)(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits*, const VkShaderEXT*);

}  // namespace kiln::vk
