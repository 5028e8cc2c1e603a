// The features of Vulkan 1.0 to 1.3. To switch one on, add its line below. Those of extensions are in extensions.cpp.
#include "vulkan/driver/device/extensions.h"
#include "vulkan/driver/device/instance.h"
#include "vulkan/driver/device/member_run.h"

namespace kiln::vk {
namespace {

constexpr VkPhysicalDeviceFeatures kFeatures10 = {
    .robustBufferAccess = true,
    .fullDrawIndexUint32 = true,
    .imageCubeArray = true,
    .independentBlend = true,
    .geometryShader = true,
    .tessellationShader = true,
    .sampleRateShading = true,
    .dualSrcBlend = true,
    .logicOp = true,
    .multiDrawIndirect = true,
    .drawIndirectFirstInstance = true,
    .depthClamp = true,
    .depthBiasClamp = true,
    .fillModeNonSolid = true,
    .depthBounds = true,
    .wideLines = true,
    .largePoints = true,
    .alphaToOne = true,
    .multiViewport = true,
    .samplerAnisotropy = true,
    .textureCompressionBC = true,
    .occlusionQueryPrecise = true,
    .vertexPipelineStoresAndAtomics = true,
    .fragmentStoresAndAtomics = true,
    .shaderTessellationAndGeometryPointSize = true,
    .shaderImageGatherExtended = true,
    .shaderStorageImageExtendedFormats = true,
    .shaderStorageImageMultisample = true,
    .shaderStorageImageReadWithoutFormat = true,
    .shaderStorageImageWriteWithoutFormat = true,
    .shaderUniformBufferArrayDynamicIndexing = true,
    .shaderSampledImageArrayDynamicIndexing = true,
    .shaderStorageBufferArrayDynamicIndexing = true,
    .shaderStorageImageArrayDynamicIndexing = true,
    .shaderClipDistance = true,
    .shaderCullDistance = true,
    .shaderFloat64 = true,
    .shaderInt64 = true,
    .shaderInt16 = true,
    .shaderResourceMinLod = true,
    .variableMultisampleRate = true,
    .inheritedQueries = true,
};

constexpr VkPhysicalDeviceVulkan11Features kFeatures11 = {
    .storageBuffer16BitAccess = true,
    .uniformAndStorageBuffer16BitAccess = true,
    .storagePushConstant16 = true,
    .storageInputOutput16 = true,
    .multiview = true,
    .multiviewGeometryShader = true,
    .multiviewTessellationShader = true,
    .variablePointersStorageBuffer = true,
    .variablePointers = true,
    .shaderDrawParameters = true,
};

constexpr VkPhysicalDeviceVulkan12Features kFeatures12 = {
    .samplerMirrorClampToEdge = true,
    .drawIndirectCount = true,
    .storageBuffer8BitAccess = true,
    .uniformAndStorageBuffer8BitAccess = true,
    .storagePushConstant8 = true,
    .shaderBufferInt64Atomics = true,
    .shaderSharedInt64Atomics = true,
    .shaderFloat16 = true,
    .shaderInt8 = true,
    .descriptorIndexing = true,
    .shaderInputAttachmentArrayDynamicIndexing = true,
    .shaderUniformTexelBufferArrayDynamicIndexing = true,
    .shaderStorageTexelBufferArrayDynamicIndexing = true,
    .shaderUniformBufferArrayNonUniformIndexing = true,
    .shaderSampledImageArrayNonUniformIndexing = true,
    .shaderStorageBufferArrayNonUniformIndexing = true,
    .shaderStorageImageArrayNonUniformIndexing = true,
    .shaderInputAttachmentArrayNonUniformIndexing = true,
    .shaderUniformTexelBufferArrayNonUniformIndexing = true,
    .shaderStorageTexelBufferArrayNonUniformIndexing = true,
    .descriptorBindingUniformBufferUpdateAfterBind = true,
    .descriptorBindingSampledImageUpdateAfterBind = true,
    .descriptorBindingStorageImageUpdateAfterBind = true,
    .descriptorBindingStorageBufferUpdateAfterBind = true,
    .descriptorBindingUniformTexelBufferUpdateAfterBind = true,
    .descriptorBindingStorageTexelBufferUpdateAfterBind = true,
    .descriptorBindingUpdateUnusedWhilePending = true,
    .descriptorBindingPartiallyBound = true,
    .descriptorBindingVariableDescriptorCount = true,
    .runtimeDescriptorArray = true,
    .samplerFilterMinmax = true,
    .scalarBlockLayout = true,
    .imagelessFramebuffer = true,
    .uniformBufferStandardLayout = true,
    .shaderSubgroupExtendedTypes = true,
    .separateDepthStencilLayouts = true,
    .hostQueryReset = true,
    .timelineSemaphore = true,
    .bufferDeviceAddress = true,
    .vulkanMemoryModel = true,
    .vulkanMemoryModelDeviceScope = true,
    .shaderOutputViewportIndex = true,
    .shaderOutputLayer = true,
    .subgroupBroadcastDynamicId = true,
};

constexpr VkPhysicalDeviceVulkan13Features kFeatures13 = {
    .robustImageAccess = true,
    .inlineUniformBlock = true,
    .descriptorBindingInlineUniformBlockUpdateAfterBind = true,
    .pipelineCreationCacheControl = true,
    .privateData = true,
    .shaderDemoteToHelperInvocation = true,
    .shaderTerminateInvocation = true,
    .subgroupSizeControl = true,
    .computeFullSubgroups = true,
    .synchronization2 = true,
    .shaderZeroInitializeWorkgroupMemory = true,
    .dynamicRendering = true,
    .shaderIntegerDotProduct = true,
    .maintenance4 = true,
};

// clang-format off
constexpr Run kFeatureRuns[] = {
    {KILN_RUN(FEATURES_2, kFeatures10, robustBufferAccess, inheritedQueries)},
    {KILN_RUN(VULKAN_1_1_FEATURES, kFeatures11, storageBuffer16BitAccess, shaderDrawParameters)},
    {KILN_RUN(16BIT_STORAGE_FEATURES, kFeatures11, storageBuffer16BitAccess, storageInputOutput16)},
    {KILN_RUN(MULTIVIEW_FEATURES, kFeatures11, multiview, multiviewTessellationShader)},
    {KILN_RUN(VARIABLE_POINTERS_FEATURES, kFeatures11, variablePointersStorageBuffer, variablePointers)},
    {KILN_ONE(PROTECTED_MEMORY_FEATURES, kFeatures11, protectedMemory)},
    {KILN_ONE(SAMPLER_YCBCR_CONVERSION_FEATURES, kFeatures11, samplerYcbcrConversion)},
    {KILN_ONE(SHADER_DRAW_PARAMETERS_FEATURES, kFeatures11, shaderDrawParameters)},
    {KILN_RUN(VULKAN_1_2_FEATURES, kFeatures12, samplerMirrorClampToEdge, subgroupBroadcastDynamicId)},
    {KILN_RUN(8BIT_STORAGE_FEATURES, kFeatures12, storageBuffer8BitAccess, storagePushConstant8)},
    {KILN_RUN(SHADER_ATOMIC_INT64_FEATURES, kFeatures12, shaderBufferInt64Atomics, shaderSharedInt64Atomics)},
    {KILN_RUN(SHADER_FLOAT16_INT8_FEATURES, kFeatures12, shaderFloat16, shaderInt8)},
    {KILN_RUN(DESCRIPTOR_INDEXING_FEATURES, kFeatures12, shaderInputAttachmentArrayDynamicIndexing, runtimeDescriptorArray)},
    {KILN_ONE(SCALAR_BLOCK_LAYOUT_FEATURES, kFeatures12, scalarBlockLayout)},
    {KILN_ONE(IMAGELESS_FRAMEBUFFER_FEATURES, kFeatures12, imagelessFramebuffer)},
    {KILN_ONE(UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES, kFeatures12, uniformBufferStandardLayout)},
    {KILN_ONE(SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES, kFeatures12, shaderSubgroupExtendedTypes)},
    {KILN_ONE(SEPARATE_DEPTH_STENCIL_LAYOUTS_FEATURES, kFeatures12, separateDepthStencilLayouts)},
    {KILN_ONE(HOST_QUERY_RESET_FEATURES, kFeatures12, hostQueryReset)},
    {KILN_ONE(TIMELINE_SEMAPHORE_FEATURES, kFeatures12, timelineSemaphore)},
    {KILN_RUN(BUFFER_DEVICE_ADDRESS_FEATURES, kFeatures12, bufferDeviceAddress, bufferDeviceAddressMultiDevice)},
    {KILN_RUN(VULKAN_MEMORY_MODEL_FEATURES, kFeatures12, vulkanMemoryModel, vulkanMemoryModelAvailabilityVisibilityChains)},
    {KILN_RUN(VULKAN_1_3_FEATURES, kFeatures13, robustImageAccess, maintenance4)},
    {KILN_ONE(IMAGE_ROBUSTNESS_FEATURES, kFeatures13, robustImageAccess)},
    {KILN_RUN(INLINE_UNIFORM_BLOCK_FEATURES, kFeatures13, inlineUniformBlock, descriptorBindingInlineUniformBlockUpdateAfterBind)},
    {KILN_ONE(PIPELINE_CREATION_CACHE_CONTROL_FEATURES, kFeatures13, pipelineCreationCacheControl)},
    {KILN_ONE(PRIVATE_DATA_FEATURES, kFeatures13, privateData)},
    {KILN_ONE(SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES, kFeatures13, shaderDemoteToHelperInvocation)},
    {KILN_ONE(SHADER_TERMINATE_INVOCATION_FEATURES, kFeatures13, shaderTerminateInvocation)},
    {KILN_RUN(SUBGROUP_SIZE_CONTROL_FEATURES, kFeatures13, subgroupSizeControl, computeFullSubgroups)},
    {KILN_ONE(SYNCHRONIZATION_2_FEATURES, kFeatures13, synchronization2)},
    {KILN_ONE(TEXTURE_COMPRESSION_ASTC_HDR_FEATURES, kFeatures13, textureCompressionASTC_HDR)},
    {KILN_ONE(ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES, kFeatures13, shaderZeroInitializeWorkgroupMemory)},
    {KILN_ONE(DYNAMIC_RENDERING_FEATURES, kFeatures13, dynamicRendering)},
    {KILN_ONE(SHADER_INTEGER_DOT_PRODUCT_FEATURES, kFeatures13, shaderIntegerDotProduct)},
    {KILN_ONE(MAINTENANCE_4_FEATURES, kFeatures13, maintenance4)},
};
// clang-format on

void require_run(const Run& run, const void* requested) {
  for (size_t i = 0; i < run.bytes / sizeof(VkBool32); ++i)
    if (static_cast<const VkBool32*>(requested)[i] && !static_cast<const VkBool32*>(run.first)[i])
      throw Failure(VK_ERROR_FEATURE_NOT_PRESENT);
}

void get_features(VkPhysicalDevice, VkPhysicalDeviceFeatures* out) { *out = kFeatures10; }

void get_features2(VkPhysicalDevice, VkPhysicalDeviceFeatures2* out) {
  out->features = kFeatures10;
  fill_chain(out->pNext, kFeatureRuns);
  fill_extension_features(out->pNext);
}

}  // namespace

void check_features(const VkDeviceCreateInfo& info) {
  if (info.pEnabledFeatures) require_run(kFeatureRuns[0], info.pEnabledFeatures);
  for (const Run& run : kFeatureRuns)
    if (const auto* bytes = find_in_chain<uint8_t>(info.pNext, run.type)) require_run(run, bytes + run.offset);
}

CommandTable feature_commands() {
  return {
      KILN_COMMAND(vkGetPhysicalDeviceFeatures, get_features),
      KILN_COMMAND(vkGetPhysicalDeviceFeatures2, get_features2),
  };
}

}  // namespace kiln::vk
