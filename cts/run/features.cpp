// A physical device's features, properties and extensions, by the names that scripts use.
#include "cts/run/features.h"

#include <cstddef>
#include <cstring>

#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

/// A feature structure: a header, then a VkBool32 for each name.
struct FeatureGroup {
  size_t offset;
  const char* extension;  // Empty for the core.
  std::string_view names;
};

constexpr FeatureGroup kGroups[] = {
    {offsetof(Features, core), "",
     "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend geometryShader tessellationShader "
     "sampleRateShading dualSrcBlend logicOp multiDrawIndirect drawIndirectFirstInstance depthClamp depthBiasClamp "
     "fillModeNonSolid depthBounds wideLines largePoints alphaToOne multiViewport samplerAnisotropy "
     "textureCompressionETC2 textureCompressionASTC_LDR textureCompressionBC occlusionQueryPrecise "
     "pipelineStatisticsQuery vertexPipelineStoresAndAtomics fragmentStoresAndAtomics "
     "shaderTessellationAndGeometryPointSize shaderImageGatherExtended shaderStorageImageExtendedFormats "
     "shaderStorageImageMultisample shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat "
     "shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing "
     "shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing shaderClipDistance "
     "shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 shaderResourceResidency shaderResourceMinLod "
     "sparseBinding sparseResidencyBuffer sparseResidencyImage2D sparseResidencyImage3D sparseResidency2Samples "
     "sparseResidency4Samples sparseResidency8Samples sparseResidency16Samples sparseResidencyAliased "
     "variableMultisampleRate inheritedQueries"},
    {offsetof(Features, v11), "",
     "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16 "
     "multiview multiviewGeometryShader multiviewTessellationShader variablePointersStorageBuffer variablePointers "
     "protectedMemory samplerYcbcrConversion shaderDrawParameters"},
    {offsetof(Features, v12), "",
     "samplerMirrorClampToEdge drawIndirectCount storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess "
     "storagePushConstant8 shaderBufferInt64Atomics shaderSharedInt64Atomics shaderFloat16 shaderInt8 "
     "descriptorIndexing shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing "
     "shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing "
     "shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing "
     "shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing "
     "shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing "
     "descriptorBindingUniformBufferUpdateAfterBind descriptorBindingSampledImageUpdateAfterBind "
     "descriptorBindingStorageImageUpdateAfterBind descriptorBindingStorageBufferUpdateAfterBind "
     "descriptorBindingUniformTexelBufferUpdateAfterBind descriptorBindingStorageTexelBufferUpdateAfterBind "
     "descriptorBindingUpdateUnusedWhilePending descriptorBindingPartiallyBound "
     "descriptorBindingVariableDescriptorCount runtimeDescriptorArray samplerFilterMinmax scalarBlockLayout "
     "imagelessFramebuffer uniformBufferStandardLayout shaderSubgroupExtendedTypes separateDepthStencilLayouts "
     "hostQueryReset timelineSemaphore bufferDeviceAddress bufferDeviceAddressCaptureReplay "
     "bufferDeviceAddressMultiDevice vulkanMemoryModel vulkanMemoryModelDeviceScope "
     "vulkanMemoryModelAvailabilityVisibilityChains shaderOutputViewportIndex shaderOutputLayer "
     "subgroupBroadcastDynamicId"},
    {offsetof(Features, v13), "",
     "robustImageAccess inlineUniformBlock descriptorBindingInlineUniformBlockUpdateAfterBind "
     "pipelineCreationCacheControl privateData shaderDemoteToHelperInvocation shaderTerminateInvocation "
     "subgroupSizeControl computeFullSubgroups synchronization2 textureCompressionASTC_HDR "
     "shaderZeroInitializeWorkgroupMemory dynamicRendering shaderIntegerDotProduct maintenance4"},
    {offsetof(Features, byte_indices), "VK_EXT_index_type_uint8", "indexTypeUint8"},
    {offsetof(Features, list_restart), "VK_EXT_primitive_topology_list_restart",
     "primitiveTopologyListRestart primitiveTopologyPatchListRestart"},
    {offsetof(Features, depth_clamp), "VK_EXT_depth_clamp_zero_one", "depthClampZeroOne"},
    {offsetof(Features, workgroup_layout), "VK_KHR_workgroup_memory_explicit_layout",
     "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout "
     "workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"},
    {offsetof(Features, image_int64), "VK_EXT_shader_image_atomic_int64",
     "shaderImageInt64Atomics sparseImageInt64Atomics"},
    {offsetof(Features, float_atomics), "VK_EXT_shader_atomic_float",
     "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics "
     "shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd "
     "shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd shaderImageFloat32Atomics shaderImageFloat32AtomicAdd "
     "sparseImageFloat32Atomics sparseImageFloat32AtomicAdd"},
    {offsetof(Features, float_bounds), "VK_EXT_shader_atomic_float2",
     "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax "
     "shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics "
     "shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax shaderSharedFloat32AtomicMinMax "
     "shaderSharedFloat64AtomicMinMax shaderImageFloat32AtomicMinMax sparseImageFloat32AtomicMinMax"},
    {offsetof(Features, uniform_control_flow), "VK_KHR_shader_subgroup_uniform_control_flow",
     "shaderSubgroupUniformControlFlow"},
    {offsetof(Features, early_and_late), "VK_AMD_shader_early_and_late_fragment_tests",
     "shaderEarlyAndLateFragmentTests"},
    {offsetof(Features, clock), "VK_KHR_shader_clock", "shaderSubgroupClock shaderDeviceClock"},
    {offsetof(Features, compute_derivatives), "VK_KHR_compute_shader_derivatives",
     "computeDerivativeGroupQuads computeDerivativeGroupLinear"},
    {offsetof(Features, quad_control), "VK_KHR_shader_quad_control", "shaderQuadControl"},
    {offsetof(Features, subgroup_rotate), "VK_KHR_shader_subgroup_rotate",
     "shaderSubgroupRotate shaderSubgroupRotateClustered"},
    {offsetof(Features, maximal_reconvergence), "VK_KHR_shader_maximal_reconvergence", "shaderMaximalReconvergence"},
    {offsetof(Features, float_controls_2), "VK_KHR_shader_float_controls2", "shaderFloatControls2"},
    {offsetof(Features, expect_assume), "VK_KHR_shader_expect_assume", "shaderExpectAssume"},
    {offsetof(Features, relaxed_instructions), "VK_KHR_shader_relaxed_extended_instruction",
     "shaderRelaxedExtendedInstruction"},
    {offsetof(Features, replicated_composites), "VK_EXT_shader_replicated_composites", "shaderReplicatedComposites"},
};

constexpr std::string_view kFloatControls =
    "shaderSignedZeroInfNanPreserveFloat16 shaderSignedZeroInfNanPreserveFloat32 "
    "shaderSignedZeroInfNanPreserveFloat64 shaderDenormPreserveFloat16 shaderDenormPreserveFloat32 "
    "shaderDenormPreserveFloat64 shaderDenormFlushToZeroFloat16 shaderDenormFlushToZeroFloat32 "
    "shaderDenormFlushToZeroFloat64 shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat32 "
    "shaderRoundingModeRTEFloat64 shaderRoundingModeRTZFloat16 shaderRoundingModeRTZFloat32 "
    "shaderRoundingModeRTZFloat64";

// In the order of their bits.
constexpr std::string_view kSubgroupOperations = "basic vote arithmetic ballot shuffle shuffleRelative clustered quad";
constexpr std::string_view kSubgroupStages =
    "vertex tessellationControl tessellationEvaluation geometry fragment compute";

std::optional<size_t> position(std::string_view names, std::string_view name) {
  size_t index = 0;
  for (Tokens tokens(names); tokens.skip_lines(); ++index) {
    if (tokens.word() == name) return index;
  }
  return std::nullopt;
}

bool has_bit(uint32_t mask, std::optional<size_t> bit) { return bit && (mask >> *bit & 1) != 0; }

bool is_set(const void* structure, size_t offset, size_t index) {
  VkBool32 value = VK_FALSE;
  std::memcpy(&value, static_cast<const char*>(structure) + offset + index * sizeof value, sizeof value);
  return value != VK_FALSE;
}

/// Takes `name` or `Structure.name`, and adds the extension that the feature belongs to.
bool take_feature(const Capabilities& device, std::string_view full_name, DeviceRecipe& recipe) {
  const std::string_view name = full_name.substr(full_name.find('.') + 1);
  if (full_name.starts_with("SubgroupSupportedOperations.")) {
    return has_bit(device.v11.subgroupSupportedOperations, position(kSubgroupOperations, name));
  }
  if (full_name.starts_with("SubgroupSupportedStages.")) {
    return has_bit(device.v11.subgroupSupportedStages, position(kSubgroupStages, name));
  }
  if (const auto index = position(kFloatControls, name)) {
    return is_set(&device.v12, offsetof(VkPhysicalDeviceVulkan12Properties, shaderSignedZeroInfNanPreserveFloat16),
                  *index);
  }
  recipe.robust_buffers |= name == "robustBufferAccess";
  for (const FeatureGroup& group : kGroups) {
    const std::optional<size_t> index = position(group.names, name);
    if (!index) continue;
    if (*group.extension) recipe.extensions.insert(group.extension);
    return is_set(&device.features, group.offset + sizeof(VkBaseOutStructure), *index);
  }
  return false;
}

}  // namespace

VkPhysicalDeviceFeatures2* Features::chain(const std::set<std::string>& extensions) {
  void* next = nullptr;
  for (auto group = std::rbegin(kGroups); group != std::rend(kGroups); ++group) {
    if (*group->extension && !extensions.contains(group->extension)) continue;
    char* structure = reinterpret_cast<char*>(this) + group->offset;
    std::memcpy(structure + offsetof(VkBaseOutStructure, pNext), &next, sizeof next);
    next = structure;
  }
  return &core;
}

Capabilities::Capabilities(VkPhysicalDevice device) {
  vkGetPhysicalDeviceProperties(device, &core.properties);
  if (core.properties.apiVersion < VK_API_VERSION_1_3) bad_input("kiln-cts needs a driver for Vulkan 1.3");
  uint32_t count = 0;
  vkEnumerateDeviceExtensionProperties(device, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> listed(count);
  vkEnumerateDeviceExtensionProperties(device, nullptr, &count, listed.data());
  for (const VkExtensionProperties& extension : listed) extensions.insert(extension.extensionName);

  vkGetPhysicalDeviceFeatures2(device, features.chain(extensions));
  core.pNext = &v11;
  v11.pNext = &v12;
  v12.pNext = &v13;
  vkGetPhysicalDeviceProperties2(device, &core);
}

DeviceRecipe Capabilities::recipe(const Requirements& requirements) const {
  DeviceRecipe result{requirements.extensions};
  for (const std::string& name : requirements.extensions) {
    if (!extensions.contains(name)) unsupported("the extension " + name);
  }
  for (const std::string& name : requirements.features) {
    if (!take_feature(*this, name, result)) unsupported("the feature " + name);
  }
  for (const std::string& name : requirements.wished_extensions) {
    if (extensions.contains(name)) result.extensions.insert(name);
  }
  return result;
}

}  // namespace kiln::cts
