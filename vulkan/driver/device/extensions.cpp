// An extension is one row. A struct of features holds nothing but flags, so a row lists them in order, and an extension
// that is newer than the Vulkan headers needs no declaration.
#include "vulkan/driver/device/extensions.h"

#include <optional>

#include "sim/hardware.h"
#include "vulkan/driver/device/instance.h"

namespace kiln::vk {
namespace {

struct Feature {
  std::string_view name;
  bool is_offered = true;
};

struct Extension {
  VkExtensionProperties properties;
  uint32_t feature_struct = 0;    // A VkStructureType. The features that became core are in features.cpp instead.
  std::vector<Feature> features;  // All members of that struct.
  std::optional<sim::Trait> needs;

  bool is_offered() const { return !needs || sim::find_hardware(simulated_chip().name).has(*needs); }
  const VkBool32* flags_in(const void* chain) const {
    const auto* header = find_in_chain<VkBaseInStructure>(chain, static_cast<VkStructureType>(feature_struct));
    return header && !features.empty() ? reinterpret_cast<const VkBool32*>(header + 1) : nullptr;
  }
};

#define KILN_EXTENSION(name) \
  { VK_##name##_EXTENSION_NAME, VK_##name##_SPEC_VERSION }
#define KILN_STRUCT(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name

// clang-format off
const Extension kInstanceExtensions[] = {
    {KILN_EXTENSION(KHR_DEVICE_GROUP_CREATION)},
    {KILN_EXTENSION(KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2)},
};

const Extension kDeviceExtensions[] = {
    {KILN_EXTENSION(AMD_GCN_SHADER)},
    {KILN_EXTENSION(AMD_GPU_SHADER_HALF_FLOAT)},
    {KILN_EXTENSION(AMD_GPU_SHADER_INT16)},
    {KILN_EXTENSION(AMD_SHADER_BALLOT)},
    {KILN_EXTENSION(AMD_SHADER_EARLY_AND_LATE_FRAGMENT_TESTS), KILN_STRUCT(SHADER_EARLY_AND_LATE_FRAGMENT_TESTS_FEATURES_AMD),
     {{"shaderEarlyAndLateFragmentTests"}}},
    {KILN_EXTENSION(AMD_SHADER_IMAGE_LOAD_STORE_LOD)},
    {KILN_EXTENSION(AMD_SHADER_TRINARY_MINMAX)},
    {KILN_EXTENSION(AMD_TEXTURE_GATHER_BIAS_LOD)},
    {KILN_EXTENSION(EXT_4444_FORMATS), KILN_STRUCT(4444_FORMATS_FEATURES_EXT),
     {{"formatA4R4G4B4"}, {"formatA4B4G4R4"}}},
    {KILN_EXTENSION(EXT_DEPTH_CLAMP_ZERO_ONE), KILN_STRUCT(DEPTH_CLAMP_ZERO_ONE_FEATURES_EXT),
     {{"depthClampZeroOne"}}},
    {KILN_EXTENSION(EXT_DEPTH_RANGE_UNRESTRICTED)},
    {KILN_EXTENSION(EXT_DESCRIPTOR_INDEXING)},
    {KILN_EXTENSION(EXT_EXTENDED_DYNAMIC_STATE), KILN_STRUCT(EXTENDED_DYNAMIC_STATE_FEATURES_EXT),
     {{"extendedDynamicState"}}},
    {KILN_EXTENSION(EXT_EXTENDED_DYNAMIC_STATE_2), KILN_STRUCT(EXTENDED_DYNAMIC_STATE_2_FEATURES_EXT),
     {{"extendedDynamicState2"}, {"extendedDynamicState2LogicOp"}, {"extendedDynamicState2PatchControlPoints", false}}},
    {KILN_EXTENSION(EXT_HOST_QUERY_RESET)},
    {KILN_EXTENSION(EXT_IMAGE_2D_VIEW_OF_3D), KILN_STRUCT(IMAGE_2D_VIEW_OF_3D_FEATURES_EXT),
     {{"image2DViewOf3D"}, {"sampler2DViewOf3D"}}},
    {KILN_EXTENSION(EXT_IMAGE_ROBUSTNESS)},
    {KILN_EXTENSION(EXT_IMAGE_VIEW_MIN_LOD), KILN_STRUCT(IMAGE_VIEW_MIN_LOD_FEATURES_EXT),
     {{"minLod"}}},
    {KILN_EXTENSION(EXT_INDEX_TYPE_UINT8), KILN_STRUCT(INDEX_TYPE_UINT8_FEATURES_EXT),
     {{"indexTypeUint8"}}},
    {KILN_EXTENSION(EXT_INLINE_UNIFORM_BLOCK)},
    {KILN_EXTENSION(EXT_NON_SEAMLESS_CUBE_MAP), KILN_STRUCT(NON_SEAMLESS_CUBE_MAP_FEATURES_EXT),
     {{"nonSeamlessCubeMap"}}},
    {KILN_EXTENSION(EXT_PIPELINE_CREATION_CACHE_CONTROL)},
    {KILN_EXTENSION(EXT_PIPELINE_CREATION_FEEDBACK)},
    {KILN_EXTENSION(EXT_PIPELINE_ROBUSTNESS), KILN_STRUCT(PIPELINE_ROBUSTNESS_FEATURES_EXT),
     {{"pipelineRobustness"}}},
    {KILN_EXTENSION(EXT_PRIMITIVE_TOPOLOGY_LIST_RESTART), KILN_STRUCT(PRIMITIVE_TOPOLOGY_LIST_RESTART_FEATURES_EXT),
     {{"primitiveTopologyListRestart"}, {"primitiveTopologyPatchListRestart"}}},
    {KILN_EXTENSION(EXT_PRIVATE_DATA)},
    {KILN_EXTENSION(EXT_ROBUSTNESS_2), KILN_STRUCT(ROBUSTNESS_2_FEATURES_EXT),
     {{"robustBufferAccess2"}, {"robustImageAccess2"}, {"nullDescriptor"}}},
    {KILN_EXTENSION(EXT_SAMPLER_FILTER_MINMAX)},
    {KILN_EXTENSION(EXT_SCALAR_BLOCK_LAYOUT)},
    {KILN_EXTENSION(EXT_SEPARATE_STENCIL_USAGE)},
    {KILN_EXTENSION(EXT_SHADER_ATOMIC_FLOAT), KILN_STRUCT(SHADER_ATOMIC_FLOAT_FEATURES_EXT),
     {{"shaderBufferFloat32Atomics"}, {"shaderBufferFloat32AtomicAdd"}, {"shaderBufferFloat64Atomics"},
      {"shaderBufferFloat64AtomicAdd"}, {"shaderSharedFloat32Atomics"},
      {"shaderSharedFloat32AtomicAdd"}, {"shaderSharedFloat64Atomics"},
      {"shaderSharedFloat64AtomicAdd"}, {"shaderImageFloat32Atomics"}, {"shaderImageFloat32AtomicAdd"},
      {"sparseImageFloat32Atomics", false}, {"sparseImageFloat32AtomicAdd", false}}},
    {KILN_EXTENSION(EXT_SHADER_ATOMIC_FLOAT_2), KILN_STRUCT(SHADER_ATOMIC_FLOAT_2_FEATURES_EXT),
     {{"shaderBufferFloat16Atomics", false}, {"shaderBufferFloat16AtomicAdd", false},
      {"shaderBufferFloat16AtomicMinMax", false}, {"shaderBufferFloat32AtomicMinMax"},
      {"shaderBufferFloat64AtomicMinMax"}, {"shaderSharedFloat16Atomics", false},
      {"shaderSharedFloat16AtomicAdd", false}, {"shaderSharedFloat16AtomicMinMax", false},
      {"shaderSharedFloat32AtomicMinMax"}, {"shaderSharedFloat64AtomicMinMax"}, {"shaderImageFloat32AtomicMinMax"},
      {"sparseImageFloat32AtomicMinMax", false}}},
    {KILN_EXTENSION(EXT_SHADER_DEMOTE_TO_HELPER_INVOCATION)},
    {{"VK_EXT_shader_object", 1}, 1000482000, {{"shaderObject"}}},
    {{"VK_EXT_shader_replicated_composites", 1}, 1000564000, {{"shaderReplicatedComposites"}}},
    {KILN_EXTENSION(EXT_SHADER_STENCIL_EXPORT)},
    {KILN_EXTENSION(EXT_SHADER_SUBGROUP_BALLOT)},
    {KILN_EXTENSION(EXT_SHADER_SUBGROUP_VOTE)},
    {KILN_EXTENSION(EXT_SHADER_VIEWPORT_INDEX_LAYER)},
    {KILN_EXTENSION(EXT_SUBGROUP_SIZE_CONTROL)},
    {KILN_EXTENSION(EXT_TEXEL_BUFFER_ALIGNMENT), KILN_STRUCT(TEXEL_BUFFER_ALIGNMENT_FEATURES_EXT),
     {{"texelBufferAlignment"}}},
    {KILN_EXTENSION(EXT_TOOLING_INFO)},
    {KILN_EXTENSION(GOOGLE_DECORATE_STRING)},
    {KILN_EXTENSION(GOOGLE_HLSL_FUNCTIONALITY_1)},
    {KILN_EXTENSION(GOOGLE_USER_TYPE)},
    {KILN_EXTENSION(KHR_16BIT_STORAGE)},
    {KILN_EXTENSION(KHR_8BIT_STORAGE)},
    {KILN_EXTENSION(KHR_BIND_MEMORY_2)},
    {KILN_EXTENSION(KHR_BUFFER_DEVICE_ADDRESS)},
    {{"VK_KHR_compute_shader_derivatives", 1}, KILN_STRUCT(COMPUTE_SHADER_DERIVATIVES_FEATURES_NV),
     {{"computeDerivativeGroupQuads"}, {"computeDerivativeGroupLinear"}}},
    {KILN_EXTENSION(KHR_COPY_COMMANDS_2)},
    {KILN_EXTENSION(KHR_CREATE_RENDERPASS_2)},
    {KILN_EXTENSION(KHR_DEDICATED_ALLOCATION)},
    {KILN_EXTENSION(KHR_DEPTH_STENCIL_RESOLVE)},
    {KILN_EXTENSION(KHR_DESCRIPTOR_UPDATE_TEMPLATE)},
    {KILN_EXTENSION(KHR_DEVICE_GROUP)},
    {KILN_EXTENSION(KHR_DRAW_INDIRECT_COUNT)},
    {KILN_EXTENSION(KHR_DRIVER_PROPERTIES)},
    {KILN_EXTENSION(KHR_DYNAMIC_RENDERING)},
    {KILN_EXTENSION(KHR_FORMAT_FEATURE_FLAGS_2)},
    {KILN_EXTENSION(KHR_GET_MEMORY_REQUIREMENTS_2)},
    {KILN_EXTENSION(KHR_IMAGE_FORMAT_LIST)},
    {KILN_EXTENSION(KHR_IMAGELESS_FRAMEBUFFER)},
    {KILN_EXTENSION(KHR_MAINTENANCE_1)},
    {KILN_EXTENSION(KHR_MAINTENANCE_2)},
    {KILN_EXTENSION(KHR_MAINTENANCE_3)},
    {KILN_EXTENSION(KHR_MAINTENANCE_4)},
    {{"VK_KHR_maintenance5", 1}, 1000470000, {{"maintenance5"}}},
    {{"VK_KHR_maintenance6", 1}, 1000545000, {{"maintenance6"}}},
    {KILN_EXTENSION(KHR_MULTIVIEW)},
    {KILN_EXTENSION(KHR_PIPELINE_EXECUTABLE_PROPERTIES), KILN_STRUCT(PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR),
     {{"pipelineExecutableInfo"}}},
    {KILN_EXTENSION(KHR_PUSH_DESCRIPTOR)},
    {KILN_EXTENSION(KHR_RELAXED_BLOCK_LAYOUT)},
    {KILN_EXTENSION(KHR_SAMPLER_MIRROR_CLAMP_TO_EDGE)},
    {KILN_EXTENSION(KHR_SEPARATE_DEPTH_STENCIL_LAYOUTS)},
    {KILN_EXTENSION(KHR_SHADER_ATOMIC_INT64)},
    {KILN_EXTENSION(KHR_SHADER_CLOCK), KILN_STRUCT(SHADER_CLOCK_FEATURES_KHR),
     {{"shaderSubgroupClock"}, {"shaderDeviceClock"}}},
    {KILN_EXTENSION(KHR_SHADER_DRAW_PARAMETERS)},
    {{"VK_KHR_shader_expect_assume", 1}, 1000544000, {{"shaderExpectAssume"}}},
    {KILN_EXTENSION(KHR_SHADER_FLOAT16_INT8)},
    {KILN_EXTENSION(KHR_SHADER_FLOAT_CONTROLS)},
    {{"VK_KHR_shader_float_controls2", 1}, 1000528000, {{"shaderFloatControls2"}}},
    {KILN_EXTENSION(KHR_SHADER_INTEGER_DOT_PRODUCT)},
    {{"VK_KHR_shader_maximal_reconvergence", 1}, 1000434000, {{"shaderMaximalReconvergence"}}},
    {KILN_EXTENSION(KHR_SHADER_NON_SEMANTIC_INFO)},
    {{"VK_KHR_shader_quad_control", 1}, 1000235000, {{"shaderQuadControl"}}},
    {{"VK_KHR_shader_relaxed_extended_instruction", 1}, 1000558000, {{"shaderRelaxedExtendedInstruction"}}},
    {KILN_EXTENSION(KHR_SHADER_SUBGROUP_EXTENDED_TYPES)},
    {{"VK_KHR_shader_subgroup_rotate", 2}, 1000416000, {{"shaderSubgroupRotate"}, {"shaderSubgroupRotateClustered"}}},
    {KILN_EXTENSION(KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW), KILN_STRUCT(SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR),
     {{"shaderSubgroupUniformControlFlow"}}},
    {KILN_EXTENSION(KHR_SHADER_TERMINATE_INVOCATION)},
    {KILN_EXTENSION(KHR_SPIRV_1_4)},
    {KILN_EXTENSION(KHR_STORAGE_BUFFER_STORAGE_CLASS)},
    {KILN_EXTENSION(KHR_SYNCHRONIZATION_2)},
    {KILN_EXTENSION(KHR_TIMELINE_SEMAPHORE)},
    {KILN_EXTENSION(KHR_UNIFORM_BUFFER_STANDARD_LAYOUT)},
    {KILN_EXTENSION(KHR_VARIABLE_POINTERS)},
    {KILN_EXTENSION(KHR_VULKAN_MEMORY_MODEL)},
    {KILN_EXTENSION(KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT), KILN_STRUCT(WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR),
     {{"workgroupMemoryExplicitLayout"}, {"workgroupMemoryExplicitLayoutScalarBlockLayout"},
      {"workgroupMemoryExplicitLayout8BitAccess"}, {"workgroupMemoryExplicitLayout16BitAccess"}}},
    {KILN_EXTENSION(KHR_ZERO_INITIALIZE_WORKGROUP_MEMORY)},
    {KILN_EXTENSION(NV_COMPUTE_SHADER_DERIVATIVES)},  // Its features are those of the KHR extension.
};
// clang-format on

std::vector<VkExtensionProperties> offered_of(std::span<const Extension> extensions) {
  std::vector<VkExtensionProperties> offered;
  for (const Extension& extension : extensions)
    if (extension.is_offered()) offered.push_back(extension.properties);
  return offered;
}

void require_offered(const auto& info, std::span<const VkExtensionProperties> offered) {
  for (const std::string_view name : std::span(info.ppEnabledExtensionNames, info.enabledExtensionCount))
    if (std::ranges::none_of(offered, [&](const auto& extension) { return name == extension.extensionName; }))
      throw Failure(VK_ERROR_EXTENSION_NOT_PRESENT);
}

VkResult list_extensions(std::span<const VkExtensionProperties> offered, const char* layer, uint32_t* count,
                         VkExtensionProperties* out) {
  if (layer) return VK_ERROR_LAYER_NOT_PRESENT;
  return enumerate(offered.size(), count, out, [&](auto& extension, uint32_t i) { extension = offered[i]; });
}

VkResult list_instance_extensions(const char* layer, uint32_t* count, VkExtensionProperties* out) {
  return list_extensions(offered_of(kInstanceExtensions), layer, count, out);
}

VkResult list_device_extensions(VkPhysicalDevice, const char* layer, uint32_t* count, VkExtensionProperties* out) {
  return list_extensions(offered_of(kDeviceExtensions), layer, count, out);
}

}  // namespace

void check_extensions(const VkInstanceCreateInfo& info) { require_offered(info, offered_of(kInstanceExtensions)); }

void check_extensions(const VkDeviceCreateInfo& info) {
  require_offered(info, offered_of(kDeviceExtensions));
  for (const Extension& extension : kDeviceExtensions) {
    const VkBool32* requested = extension.flags_in(info.pNext);
    for (size_t i = 0; requested && i < extension.features.size(); ++i)
      if (requested[i] && !(extension.is_offered() && extension.features[i].is_offered))
        throw Failure(VK_ERROR_FEATURE_NOT_PRESENT);
  }
}

void fill_extension_features(void* chain) {
  for (const Extension& extension : kDeviceExtensions) {
    auto* flags = const_cast<VkBool32*>(extension.flags_in(chain));
    for (size_t i = 0; flags && i < extension.features.size(); ++i)
      flags[i] = extension.is_offered() && extension.features[i].is_offered;
  }
}

CommandTable extension_commands() {
  return {
      KILN_COMMAND(vkEnumerateInstanceExtensionProperties, list_instance_extensions),
      KILN_COMMAND(vkEnumerateDeviceExtensionProperties, list_device_extensions),
  };
}

}  // namespace kiln::vk
