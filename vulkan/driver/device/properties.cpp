// The properties of Vulkan 1.1 to 1.3 and of extensions.
#include "sim/hardware.h"
#include "vulkan/driver/device/instance.h"
#include "vulkan/driver/device/limits.h"
#include "vulkan/driver/device/member_run.h"
#include "vulkan/driver/pipelines/compiler.h"

namespace kiln::vk {
namespace {

constexpr VkShaderStageFlags kClassicStages = VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_COMPUTE_BIT;

/// Those of VK_KHR_shader_subgroup_rotate, plain and clustered, which is newer than the Vulkan headers.
constexpr VkSubgroupFeatureFlags kRotationBits = 0x200 | 0x400;

constexpr VkPhysicalDeviceVulkan11Properties kProperties11 = {
    .deviceUUID = "kiln simulator",
    .driverUUID = "kiln",
    .subgroupSize = 64,
    .subgroupSupportedStages = kClassicStages,
    .subgroupSupportedOperations = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                                   VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
                                   VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
                                   VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT | kRotationBits,
    .subgroupQuadOperationsInAllStages = true,
    .maxMultiviewViewCount = 32,
    .maxMultiviewInstanceIndex = ~0u,
    .maxPerSetDescriptors = kMaxDescriptors,
    .maxMemoryAllocationSize = kHeapBytes,
};

// Kiln has no driver ID, and a conformance version of zero claims no conformance.
constexpr VkPhysicalDeviceVulkan12Properties kProperties12 = {
    .driverName = "kiln",
    .driverInfo = "Runs machine code on a simulator; not a conformant implementation",
    .denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY,
    .roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY,
    .shaderSignedZeroInfNanPreserveFloat16 = true,
    .shaderSignedZeroInfNanPreserveFloat32 = true,
    .shaderSignedZeroInfNanPreserveFloat64 = true,
    .shaderDenormPreserveFloat16 = true,
    .shaderDenormPreserveFloat32 = true,
    .shaderDenormPreserveFloat64 = true,
    .shaderDenormFlushToZeroFloat16 = true,
    .shaderDenormFlushToZeroFloat32 = true,
    .shaderDenormFlushToZeroFloat64 = true,
    .shaderRoundingModeRTEFloat16 = true,
    .shaderRoundingModeRTEFloat32 = true,
    .shaderRoundingModeRTEFloat64 = true,
    .shaderRoundingModeRTZFloat16 = true,
    .shaderRoundingModeRTZFloat32 = true,
    .shaderRoundingModeRTZFloat64 = true,
    .maxUpdateAfterBindDescriptorsInAllPools = kMaxDescriptors,
    .robustBufferAccessUpdateAfterBind = true,
    // Despite their names, these limits count the descriptors of every set.
    .maxPerStageDescriptorUpdateAfterBindSamplers = kMaxDescriptors,
    .maxPerStageDescriptorUpdateAfterBindUniformBuffers = kMaxDescriptors,
    .maxPerStageDescriptorUpdateAfterBindStorageBuffers = kMaxDescriptors,
    .maxPerStageDescriptorUpdateAfterBindSampledImages = kMaxDescriptors,
    .maxPerStageDescriptorUpdateAfterBindStorageImages = kMaxDescriptors,
    .maxPerStageDescriptorUpdateAfterBindInputAttachments = kMaxDescriptors,
    .maxPerStageUpdateAfterBindResources = kMaxDescriptors,
    .maxDescriptorSetUpdateAfterBindSamplers = kMaxDescriptors,
    .maxDescriptorSetUpdateAfterBindUniformBuffers = kMaxDescriptors,
    .maxDescriptorSetUpdateAfterBindUniformBuffersDynamic = kMaxDynamicUniformBuffers,
    .maxDescriptorSetUpdateAfterBindStorageBuffers = kMaxDescriptors,
    .maxDescriptorSetUpdateAfterBindStorageBuffersDynamic = kMaxDynamicStorageBuffers,
    .maxDescriptorSetUpdateAfterBindSampledImages = kMaxDescriptors,
    .maxDescriptorSetUpdateAfterBindStorageImages = kMaxDescriptors,
    .maxDescriptorSetUpdateAfterBindInputAttachments = kMaxDescriptors,
    .supportedDepthResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT,
    .supportedStencilResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT,
    .independentResolveNone = true,
    .independentResolve = true,
    .filterMinmaxSingleComponentFormats = true,
    .filterMinmaxImageComponentMapping = true,
    .maxTimelineSemaphoreValueDifference = ~uint64_t{0},
    .framebufferIntegerColorSampleCounts = kSampleCounts,
};

constexpr uint32_t kMaxInlineBlocks = 64;

constexpr VkPhysicalDeviceVulkan13Properties kProperties13 = {
    .minSubgroupSize = 32,
    .maxSubgroupSize = 64,
    .maxComputeWorkgroupSubgroups = 32,
    .requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_FRAGMENT_BIT,
    .maxInlineUniformBlockSize = kMaxInlineBlockBytes,
    .maxPerStageDescriptorInlineUniformBlocks = kMaxInlineBlocks,
    .maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks = kMaxInlineBlocks,
    .maxDescriptorSetInlineUniformBlocks = kMaxInlineBlocks,
    .maxDescriptorSetUpdateAfterBindInlineUniformBlocks = kMaxInlineBlocks,
    .maxInlineUniformTotalSize = kMaxInlineBlocks * kMaxInlineBlockBytes,
    .storageTexelBufferOffsetAlignmentBytes = kTexelBufferAlignment,
    .storageTexelBufferOffsetSingleTexelAlignment = true,
    .uniformTexelBufferOffsetAlignmentBytes = kTexelBufferAlignment,
    .uniformTexelBufferOffsetSingleTexelAlignment = true,
    .maxBufferSize = kHeapBytes,
};

constexpr VkPhysicalDevicePushDescriptorPropertiesKHR kPushDescriptors = {.maxPushDescriptors = 32};

constexpr VkPhysicalDeviceRobustness2PropertiesEXT kRobustness2 = {.robustStorageBufferAccessSizeAlignment = 4,
                                                                   .robustUniformBufferAccessSizeAlignment = 4};

constexpr VkPhysicalDevicePipelineRobustnessPropertiesEXT kDefaultRobustness = {
    .defaultRobustnessStorageBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT,
    .defaultRobustnessUniformBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT,
    .defaultRobustnessVertexInputs = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT,
    .defaultRobustnessImages = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DISABLED_EXT,
};

constexpr VkPhysicalDeviceMaintenance5PropertiesKHR kMaintenance5 = {
    .depthStencilSwizzleOneSupport = true,
    .polygonModePointSize = true,
};

constexpr VkPhysicalDeviceMaintenance6PropertiesKHR kMaintenance6 = {
    .blockTexelViewCompatibleMultipleLayers = true,
    .maxCombinedImageSamplerDescriptorCount = 1,
};

constexpr VkPhysicalDeviceComputeShaderDerivativesPropertiesKHR kDerivatives = {};

// clang-format off
constexpr Run kPropertyRuns[] = {
    {KILN_RUN(VULKAN_1_1_PROPERTIES, kProperties11, deviceUUID, maxMemoryAllocationSize)},
    {KILN_RUN(ID_PROPERTIES, kProperties11, deviceUUID, deviceLUIDValid)},
    {KILN_RUN(SUBGROUP_PROPERTIES, kProperties11, subgroupSize, subgroupQuadOperationsInAllStages)},
    {KILN_ONE(POINT_CLIPPING_PROPERTIES, kProperties11, pointClippingBehavior)},
    {KILN_RUN(MULTIVIEW_PROPERTIES, kProperties11, maxMultiviewViewCount, maxMultiviewInstanceIndex)},
    {KILN_ONE(PROTECTED_MEMORY_PROPERTIES, kProperties11, protectedNoFault)},
    {KILN_ONE(MAINTENANCE_3_PROPERTIES, kProperties11, maxPerSetDescriptors)},
    {KILN_ONE(MAINTENANCE_3_PROPERTIES, kProperties11, maxMemoryAllocationSize),
     offsetof(VkPhysicalDeviceMaintenance3Properties, maxMemoryAllocationSize)},
    {KILN_RUN(VULKAN_1_2_PROPERTIES, kProperties12, driverID, framebufferIntegerColorSampleCounts)},
    {KILN_RUN(DRIVER_PROPERTIES, kProperties12, driverID, conformanceVersion)},
    {KILN_RUN(FLOAT_CONTROLS_PROPERTIES, kProperties12, denormBehaviorIndependence, shaderRoundingModeRTZFloat64)},
    {KILN_RUN(DESCRIPTOR_INDEXING_PROPERTIES, kProperties12, maxUpdateAfterBindDescriptorsInAllPools, maxDescriptorSetUpdateAfterBindInputAttachments)},
    {KILN_RUN(DEPTH_STENCIL_RESOLVE_PROPERTIES, kProperties12, supportedDepthResolveModes, independentResolve)},
    {KILN_RUN(SAMPLER_FILTER_MINMAX_PROPERTIES, kProperties12, filterMinmaxSingleComponentFormats, filterMinmaxImageComponentMapping)},
    {KILN_ONE(TIMELINE_SEMAPHORE_PROPERTIES, kProperties12, maxTimelineSemaphoreValueDifference)},
    {KILN_RUN(VULKAN_1_3_PROPERTIES, kProperties13, minSubgroupSize, maxBufferSize)},
    {KILN_RUN(SUBGROUP_SIZE_CONTROL_PROPERTIES, kProperties13, minSubgroupSize, requiredSubgroupSizeStages)},
    {KILN_RUN(INLINE_UNIFORM_BLOCK_PROPERTIES, kProperties13, maxInlineUniformBlockSize, maxDescriptorSetUpdateAfterBindInlineUniformBlocks)},
    {KILN_RUN(SHADER_INTEGER_DOT_PRODUCT_PROPERTIES, kProperties13, integerDotProduct8BitUnsignedAccelerated, integerDotProductAccumulatingSaturating64BitMixedSignednessAccelerated)},
    {KILN_RUN(TEXEL_BUFFER_ALIGNMENT_PROPERTIES, kProperties13, storageTexelBufferOffsetAlignmentBytes, uniformTexelBufferOffsetSingleTexelAlignment)},
    {KILN_ONE(MAINTENANCE_4_PROPERTIES, kProperties13, maxBufferSize)},
    {KILN_ONE(PUSH_DESCRIPTOR_PROPERTIES_KHR, kPushDescriptors, maxPushDescriptors)},
    {KILN_RUN(ROBUSTNESS_2_PROPERTIES_EXT, kRobustness2, robustStorageBufferAccessSizeAlignment, robustUniformBufferAccessSizeAlignment)},
    {KILN_RUN(PIPELINE_ROBUSTNESS_PROPERTIES_EXT, kDefaultRobustness, defaultRobustnessStorageBuffers, defaultRobustnessImages)},
    {kDerivatives.kType, &kDerivatives.meshAndTaskShaderDerivatives, sizeof(VkBool32)},
    {kMaintenance5.kType, &kMaintenance5.earlyFragmentMultisampleCoverageAfterSampleCounting, 6 * sizeof(VkBool32)},
    {kMaintenance6.kType, &kMaintenance6.blockTexelViewCompatibleMultipleLayers, 3 * sizeof(VkBool32)},
};
// clang-format on

void get_properties(VkPhysicalDevice, VkPhysicalDeviceProperties* out) {
  *out = {.apiVersion = VK_API_VERSION_1_3,
          .driverVersion = 1,
          .deviceType = VK_PHYSICAL_DEVICE_TYPE_CPU,
          .limits = kLimits};
  set_string(out->deviceName, "Kiln simulator (" + compiler_name() + ")");
  std::ranges::copy(pipeline_cache_header().pipelineCacheUUID, out->pipelineCacheUUID);
}

/// That of shaders that ask for none, which the compiler's options may change.
uint32_t subgroup_size() {
  const std::string options = compiler_options();
  const size_t digit = options.find_first_of("0123456789", options.rfind("--wave"));
  return digit != std::string::npos && options[digit] == '3' ? 32 : kProperties11.subgroupSize;
}

void get_properties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* out) {
  get_properties(device, &out->properties);
  fill_chain(out->pNext, kPropertyRuns);
  using ShaderObjects = VkPhysicalDeviceShaderObjectPropertiesEXT;
  if (auto* binaries = find_output<ShaderObjects>(out->pNext, ShaderObjects::kType)) {
    std::ranges::copy(out->properties.pipelineCacheUUID, binaries->shaderBinaryUUID);
    binaries->shaderBinaryVersion = 1;
  }
  if (auto* subgroups = find_output<VkPhysicalDeviceSubgroupProperties>(
          out->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES))
    subgroups->subgroupSize = subgroup_size();
  if (auto* core = find_output<VkPhysicalDeviceVulkan11Properties>(
          out->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES))
    core->subgroupSize = subgroup_size();
  if (sim::find_hardware(simulated_chip().name).has(sim::Trait::Wave32)) return;
  if (auto* sizes = find_output<VkPhysicalDeviceSubgroupSizeControlProperties>(
          out->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES))
    sizes->minSubgroupSize = sizes->maxSubgroupSize;
  if (auto* core = find_output<VkPhysicalDeviceVulkan13Properties>(
          out->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES))
    core->minSubgroupSize = core->maxSubgroupSize;
}

}  // namespace

CommandTable property_commands() {
  return {
      KILN_COMMAND(vkGetPhysicalDeviceProperties, get_properties),
      KILN_COMMAND(vkGetPhysicalDeviceProperties2, get_properties2),
  };
}

}  // namespace kiln::vk
