// Features and properties. Each is stated once, in the structs of its Vulkan version; kFeatureRuns and kPropertyRuns
// say where else the API repeats it. To switch a feature on, add its line below.
#include "sim/hardware.h"
#include "vulkan/driver/device/instance.h"
#include "vulkan/driver/device/limits.h"
#include "vulkan/driver/pipelines/compiler.h"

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
    .pipelineCreationCacheControl = true,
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

constexpr VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR kExecutables = {.pipelineExecutableInfo = true};
constexpr VkPhysicalDeviceDepthClampZeroOneFeaturesEXT kDepthClamp = {.depthClampZeroOne = true};
constexpr VkPhysicalDeviceIndexTypeUint8FeaturesEXT kByteIndices = {.indexTypeUint8 = true};
constexpr VkPhysicalDevicePrimitiveTopologyListRestartFeaturesEXT kListRestart = {
    .primitiveTopologyListRestart = true, .primitiveTopologyPatchListRestart = true};
constexpr VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR kReconvergence = {
    .shaderSubgroupUniformControlFlow = true};
constexpr VkPhysicalDeviceShaderEarlyAndLateFragmentTestsFeaturesAMD kEarlyAndLate = {.shaderEarlyAndLateFragmentTests =
                                                                                          true};

constexpr VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR kSharedLayout = {
    .workgroupMemoryExplicitLayout = true,
    .workgroupMemoryExplicitLayoutScalarBlockLayout = true,
    .workgroupMemoryExplicitLayout8BitAccess = true,
    .workgroupMemoryExplicitLayout16BitAccess = true,
};

constexpr VkPhysicalDeviceShaderAtomicFloatFeaturesEXT kFloatAtomics = {
    .shaderBufferFloat32Atomics = true,
    .shaderBufferFloat64Atomics = true,
    .shaderSharedFloat32Atomics = true,
    .shaderSharedFloat64Atomics = true,
    .shaderImageFloat32Atomics = true,
};

constexpr VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT kFloatBounds = {
    .shaderBufferFloat32AtomicMinMax = true,
    .shaderBufferFloat64AtomicMinMax = true,
    .shaderSharedFloat32AtomicMinMax = true,
    .shaderSharedFloat64AtomicMinMax = true,
    .shaderImageFloat32AtomicMinMax = true,
};

constexpr VkPhysicalDeviceLimits kLimits = {
    .maxImageDimension1D = kMaxImageSize,
    .maxImageDimension2D = kMaxImageSize,
    .maxImageDimension3D = kMaxImageDepth,
    .maxImageDimensionCube = kMaxImageSize,
    .maxImageArrayLayers = kMaxImageDepth,
    .maxTexelBufferElements = 1 << 27,
    .maxUniformBufferRange = 1u << 31,
    .maxStorageBufferRange = 1u << 31,
    .maxPushConstantsSize = kMaxPushConstantBytes,
    .maxMemoryAllocationCount = 1 << 16,
    .maxSamplerAllocationCount = 1 << 16,
    .bufferImageGranularity = 1,
    .maxBoundDescriptorSets = kMaxSets,
    .maxPerStageDescriptorSamplers = kMaxDescriptors,
    .maxPerStageDescriptorUniformBuffers = kMaxDescriptors,
    .maxPerStageDescriptorStorageBuffers = kMaxDescriptors,
    .maxPerStageDescriptorSampledImages = kMaxDescriptors,
    .maxPerStageDescriptorStorageImages = kMaxDescriptors,
    .maxPerStageDescriptorInputAttachments = kMaxDescriptors,
    .maxPerStageResources = kMaxDescriptors,
    .maxDescriptorSetSamplers = kMaxDescriptors,
    .maxDescriptorSetUniformBuffers = kMaxDescriptors,
    .maxDescriptorSetUniformBuffersDynamic = 16,
    .maxDescriptorSetStorageBuffers = kMaxDescriptors,
    .maxDescriptorSetStorageBuffersDynamic = 8,
    .maxDescriptorSetSampledImages = kMaxDescriptors,
    .maxDescriptorSetStorageImages = kMaxDescriptors,
    .maxDescriptorSetInputAttachments = kMaxDescriptors,
    .maxVertexInputAttributes = 32,
    .maxVertexInputBindings = kMaxVertexBindings,
    .maxVertexInputAttributeOffset = 2047,
    .maxVertexInputBindingStride = 2048,
    .maxVertexOutputComponents = 128,
    .maxTessellationGenerationLevel = 64,
    .maxTessellationPatchSize = 32,
    .maxTessellationControlPerVertexInputComponents = 128,
    .maxTessellationControlPerVertexOutputComponents = 128,
    .maxTessellationControlPerPatchOutputComponents = 120,
    .maxTessellationControlTotalOutputComponents = 4096,
    .maxTessellationEvaluationInputComponents = 128,
    .maxTessellationEvaluationOutputComponents = 128,
    .maxGeometryShaderInvocations = 32,
    .maxGeometryInputComponents = 64,
    .maxGeometryOutputComponents = 128,
    .maxGeometryOutputVertices = 256,
    .maxGeometryTotalOutputComponents = 1024,
    .maxFragmentInputComponents = 128,
    .maxFragmentOutputAttachments = kMaxColorAttachments,
    .maxFragmentDualSrcAttachments = 1,
    .maxFragmentCombinedOutputResources = kMaxDescriptors,
    .maxComputeSharedMemorySize = 65536,
    .maxComputeWorkGroupCount = {65535, 65535, 65535},
    .maxComputeWorkGroupInvocations = 1024,
    .maxComputeWorkGroupSize = {1024, 1024, 1024},
    .subPixelPrecisionBits = 8,
    .subTexelPrecisionBits = 8,
    .mipmapPrecisionBits = 8,
    .maxDrawIndexedIndexValue = ~0u,
    .maxDrawIndirectCount = ~0u,
    .maxSamplerLodBias = 16,
    .maxSamplerAnisotropy = 1,
    .maxViewports = kMaxViewports,
    .maxViewportDimensions = {kMaxImageSize, kMaxImageSize},
    .viewportBoundsRange = {-32768, 32767},
    .viewportSubPixelBits = 8,
    .minMemoryMapAlignment = 64,
    .minTexelBufferOffsetAlignment = 16,
    .minUniformBufferOffsetAlignment = 16,
    .minStorageBufferOffsetAlignment = 16,
    .minTexelOffset = -32,
    .maxTexelOffset = 31,
    .minTexelGatherOffset = -32,
    .maxTexelGatherOffset = 31,
    .minInterpolationOffset = -2,
    .maxInterpolationOffset = 2,
    .subPixelInterpolationOffsetBits = 8,
    .maxFramebufferWidth = kMaxImageSize,
    .maxFramebufferHeight = kMaxImageSize,
    .maxFramebufferLayers = kMaxImageDepth,
    .framebufferColorSampleCounts = kSampleCounts,
    .framebufferDepthSampleCounts = kSampleCounts,
    .framebufferStencilSampleCounts = kSampleCounts,
    .framebufferNoAttachmentsSampleCounts = kSampleCounts,
    .maxColorAttachments = kMaxColorAttachments,
    .sampledImageColorSampleCounts = kSampleCounts,
    .sampledImageIntegerSampleCounts = kSampleCounts,
    .sampledImageDepthSampleCounts = kSampleCounts,
    .sampledImageStencilSampleCounts = kSampleCounts,
    .storageImageSampleCounts = kSampleCounts,
    .maxSampleMaskWords = 1,
    .timestampComputeAndGraphics = true,
    .timestampPeriod = 1,
    .maxClipDistances = 8,
    .maxCullDistances = 8,
    .maxCombinedClipAndCullDistances = 8,
    .discreteQueuePriorities = 2,
    .pointSizeRange = {1, 1024},
    .lineWidthRange = {1, 8},
    .pointSizeGranularity = 0.125f,
    .lineWidthGranularity = 0.125f,
    .standardSampleLocations = true,
    .optimalBufferCopyOffsetAlignment = 1,
    .optimalBufferCopyRowPitchAlignment = 1,
    .nonCoherentAtomSize = 64,
};

constexpr VkShaderStageFlags kClassicStages = VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_COMPUTE_BIT;

constexpr VkPhysicalDeviceVulkan11Properties kProperties11 = {
    .deviceUUID = "kiln simulator",
    .driverUUID = "kiln",
    .subgroupSize = 64,
    .subgroupSupportedStages = kClassicStages,
    .subgroupSupportedOperations = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                                   VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
                                   VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
                                   VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT,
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
    .denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
    .roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
    .shaderSignedZeroInfNanPreserveFloat16 = true,
    .shaderSignedZeroInfNanPreserveFloat32 = true,
    .shaderSignedZeroInfNanPreserveFloat64 = true,
    .shaderDenormPreserveFloat16 = true,
    .shaderDenormPreserveFloat32 = true,
    .shaderDenormPreserveFloat64 = true,
    .shaderRoundingModeRTEFloat16 = true,
    .shaderRoundingModeRTEFloat32 = true,
    .shaderRoundingModeRTEFloat64 = true,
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
    .maxDescriptorSetUpdateAfterBindUniformBuffersDynamic = kLimits.maxDescriptorSetUniformBuffersDynamic,
    .maxDescriptorSetUpdateAfterBindStorageBuffers = kMaxDescriptors,
    .maxDescriptorSetUpdateAfterBindStorageBuffersDynamic = kLimits.maxDescriptorSetStorageBuffersDynamic,
    .maxDescriptorSetUpdateAfterBindSampledImages = kMaxDescriptors,
    .maxDescriptorSetUpdateAfterBindStorageImages = kMaxDescriptors,
    .maxDescriptorSetUpdateAfterBindInputAttachments = kMaxDescriptors,
    .supportedDepthResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT,
    .supportedStencilResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT,
    .independentResolveNone = true,
    .independentResolve = true,
    .maxTimelineSemaphoreValueDifference = ~uint64_t{0},
    .framebufferIntegerColorSampleCounts = kSampleCounts,
};

constexpr VkPhysicalDeviceVulkan13Properties kProperties13 = {
    .minSubgroupSize = 32,
    .maxSubgroupSize = 64,
    .maxComputeWorkgroupSubgroups = 32,
    .requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_FRAGMENT_BIT,
    .storageTexelBufferOffsetAlignmentBytes = kLimits.minTexelBufferOffsetAlignment,
    .uniformTexelBufferOffsetAlignmentBytes = kLimits.minTexelBufferOffsetAlignment,
    .maxBufferSize = kHeapBytes,
};

/// Members in a row of one of the structs above, and the struct of a chain that holds the same.
struct Run {
  VkStructureType type;
  const void* first;
  size_t bytes;
  size_t offset = sizeof(VkBaseOutStructure);
};

#define KILN_RUN(type, from, first, last)                \
  VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, &from.first, \
      offsetof(decltype(from), last) + sizeof from.last - offsetof(decltype(from), first)
#define KILN_ONE(type, from, member) KILN_RUN(type, from, member, member)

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
    {KILN_ONE(PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, kExecutables, pipelineExecutableInfo)},
    {KILN_ONE(DEPTH_CLAMP_ZERO_ONE_FEATURES_EXT, kDepthClamp, depthClampZeroOne)},
    {KILN_ONE(INDEX_TYPE_UINT8_FEATURES_EXT, kByteIndices, indexTypeUint8)},
    {KILN_RUN(PRIMITIVE_TOPOLOGY_LIST_RESTART_FEATURES_EXT, kListRestart, primitiveTopologyListRestart, primitiveTopologyPatchListRestart)},
    {KILN_ONE(SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR, kReconvergence, shaderSubgroupUniformControlFlow)},
    {KILN_ONE(SHADER_EARLY_AND_LATE_FRAGMENT_TESTS_FEATURES_AMD, kEarlyAndLate, shaderEarlyAndLateFragmentTests)},
    {KILN_RUN(WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR, kSharedLayout, workgroupMemoryExplicitLayout, workgroupMemoryExplicitLayout16BitAccess)},
    {KILN_RUN(SHADER_ATOMIC_FLOAT_FEATURES_EXT, kFloatAtomics, shaderBufferFloat32Atomics, sparseImageFloat32AtomicAdd)},
    {KILN_RUN(SHADER_ATOMIC_FLOAT_2_FEATURES_EXT, kFloatBounds, shaderBufferFloat16Atomics, sparseImageFloat32AtomicMinMax)},
};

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
};
// clang-format on

void fill_chain(void* chain, std::span<const Run> runs) {
  for (const Run& run : runs)
    if (auto* bytes = find_output<uint8_t>(chain, run.type)) std::memcpy(bytes + run.offset, run.first, run.bytes);
}

void require_run(const Run& run, const void* requested) {
  for (size_t i = 0; i < run.bytes / sizeof(VkBool32); ++i)
    if (static_cast<const VkBool32*>(requested)[i] && !static_cast<const VkBool32*>(run.first)[i])
      throw Failure(VK_ERROR_FEATURE_NOT_PRESENT);
}

void get_features(VkPhysicalDevice, VkPhysicalDeviceFeatures* out) { *out = kFeatures10; }

void get_features2(VkPhysicalDevice, VkPhysicalDeviceFeatures2* out) {
  out->features = kFeatures10;
  fill_chain(out->pNext, kFeatureRuns);
}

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

void check_features(const VkDeviceCreateInfo& info) {
  if (info.pEnabledFeatures) require_run(kFeatureRuns[0], info.pEnabledFeatures);
  for (const Run& run : kFeatureRuns)
    if (const auto* bytes = find_in_chain<uint8_t>(info.pNext, run.type)) require_run(run, bytes + run.offset);
}

CommandTable capability_commands() {
  return {
      KILN_COMMAND(vkGetPhysicalDeviceFeatures, get_features),
      KILN_COMMAND(vkGetPhysicalDeviceFeatures2, get_features2),
      KILN_COMMAND(vkGetPhysicalDeviceProperties, get_properties),
      KILN_COMMAND(vkGetPhysicalDeviceProperties2, get_properties2),
  };
}

}  // namespace kiln::vk
