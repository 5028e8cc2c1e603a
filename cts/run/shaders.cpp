// From a script's shaders to SPIR-V, and what that SPIR-V asks of a device.
#include "cts/run/shaders.h"

#include <dlfcn.h>
#include <spirv/unified1/spirv.h>

#include <algorithm>
#include <filesystem>

#include "cts/run/driver_choice.h"
#include "cts/run/optimizer.h"
#include "frontend/frontend.h"

namespace kiln::cts {
namespace {

constexpr uint32_t kHighestVersion = 6;
constexpr size_t kHeaderWords = 5;

const std::map<uint32_t, const char*> kFeatureOfCapability = {
    {SpvCapabilityGeometry, "geometryShader"},
    {SpvCapabilityTessellation, "tessellationShader"},
    {SpvCapabilityFloat16, "shaderFloat16"},
    {SpvCapabilityFloat64, "shaderFloat64"},
    {SpvCapabilityInt8, "shaderInt8"},
    {SpvCapabilityInt16, "shaderInt16"},
    {SpvCapabilityInt64, "shaderInt64"},
    {SpvCapabilityInt64Atomics, "shaderBufferInt64Atomics"},
    {SpvCapabilityInt64ImageEXT, "shaderImageInt64Atomics"},
    {SpvCapabilityTessellationPointSize, "shaderTessellationAndGeometryPointSize"},
    {SpvCapabilityGeometryPointSize, "shaderTessellationAndGeometryPointSize"},
    {SpvCapabilityImageGatherExtended, "shaderImageGatherExtended"},
    {SpvCapabilityStorageImageMultisample, "shaderStorageImageMultisample"},
    {SpvCapabilityClipDistance, "shaderClipDistance"},
    {SpvCapabilityCullDistance, "shaderCullDistance"},
    {SpvCapabilityImageCubeArray, "imageCubeArray"},
    {SpvCapabilitySampledCubeArray, "imageCubeArray"},
    {SpvCapabilitySampleRateShading, "sampleRateShading"},
    {SpvCapabilityInterpolationFunction, "sampleRateShading"},
    {SpvCapabilitySparseResidency, "shaderResourceResidency"},
    {SpvCapabilityMinLod, "shaderResourceMinLod"},
    {SpvCapabilityMultiViewport, "multiViewport"},
    {SpvCapabilityDrawParameters, "shaderDrawParameters"},
    {SpvCapabilityMultiView, "multiview"},
    {SpvCapabilityGroupNonUniform, "SubgroupSupportedOperations.basic"},
    {SpvCapabilityGroupNonUniformVote, "SubgroupSupportedOperations.vote"},
    {SpvCapabilityGroupNonUniformArithmetic, "SubgroupSupportedOperations.arithmetic"},
    {SpvCapabilityGroupNonUniformBallot, "SubgroupSupportedOperations.ballot"},
    {SpvCapabilityGroupNonUniformShuffle, "SubgroupSupportedOperations.shuffle"},
    {SpvCapabilityGroupNonUniformShuffleRelative, "SubgroupSupportedOperations.shuffleRelative"},
    {SpvCapabilityGroupNonUniformClustered, "SubgroupSupportedOperations.clustered"},
    {SpvCapabilityGroupNonUniformQuad, "SubgroupSupportedOperations.quad"},
    {SpvCapabilityGroupNonUniformRotateKHR, "shaderSubgroupRotate"},
    {SpvCapabilityComputeDerivativeGroupQuadsNV, "computeDerivativeGroupQuads"},
    {SpvCapabilityComputeDerivativeGroupLinearNV, "computeDerivativeGroupLinear"},
    {SpvCapabilityExpectAssumeKHR, "shaderExpectAssume"},
    {SpvCapabilityStorageBuffer16BitAccess, "storageBuffer16BitAccess"},
    {SpvCapabilityUniformAndStorageBuffer16BitAccess, "uniformAndStorageBuffer16BitAccess"},
    {SpvCapabilityStoragePushConstant16, "storagePushConstant16"},
    {SpvCapabilityStorageInputOutput16, "storageInputOutput16"},
    {SpvCapabilityStorageBuffer8BitAccess, "storageBuffer8BitAccess"},
    {SpvCapabilityUniformAndStorageBuffer8BitAccess, "uniformAndStorageBuffer8BitAccess"},
    {SpvCapabilityStoragePushConstant8, "storagePushConstant8"},
    {SpvCapabilityVariablePointersStorageBuffer, "variablePointersStorageBuffer"},
    {SpvCapabilityVariablePointers, "variablePointers"},
    {SpvCapabilityRuntimeDescriptorArray, "runtimeDescriptorArray"},
    {SpvCapabilityVulkanMemoryModel, "vulkanMemoryModel"},
    {SpvCapabilityVulkanMemoryModelDeviceScope, "vulkanMemoryModelDeviceScope"},
    {SpvCapabilityPhysicalStorageBufferAddresses, "bufferDeviceAddress"},
    {SpvCapabilityDemoteToHelperInvocation, "shaderDemoteToHelperInvocation"},
    {SpvCapabilityWorkgroupMemoryExplicitLayoutKHR, "workgroupMemoryExplicitLayout"},
};

/// These only promise reconvergence, which a driver may give without advertising it.
const std::map<std::string_view, const char*> kPromiseOfExtension = {
    {"SPV_KHR_maximal_reconvergence", "VK_KHR_shader_maximal_reconvergence"},
    {"SPV_KHR_subgroup_uniform_control_flow", "VK_KHR_shader_subgroup_uniform_control_flow"},
};

Stage stage_of(VkShaderStageFlagBits bit) { return static_cast<Stage>(__builtin_ctz(bit)); }

Words compile_at(const Shader& shader, uint32_t version) {
  if (shader.language == Language::Assembly) return frontend::assemble(shader.source, shader.name, {version});
  Words words = shader.language == Language::Binary
                    ? frontend::read_binary(shader.source, shader.name)
                    : frontend::compile_glsl(shader.source, shader.name, stage_of(shader.stage),
                                             {frontend::spirv_environment(version)})
                          .words;
  frontend::validate(words, shader.name);
  return words;
}

}  // namespace

Words compile_shader(const Shader& shader) {
  std::vector<std::string> errors;
  for (uint32_t version = shader.lowest_version; version <= kHighestVersion; ++version) {
    try {
      return compile_at(shader, version);
    } catch (const Error& error) {
      errors.emplace_back(error.what());
    }
  }
  // An error that is about the version goes away in later versions, so the most frequent one is the real one.
  bad_input(
      *std::ranges::max_element(errors, {}, [&](const auto& error) { return std::ranges::count(errors, error); }));
}

Words optimize(const Words& words, const std::vector<std::string>& flags) {
  void* const module = dlopen((home_folder() / "lib/libkiln_optimizer.so").c_str(), RTLD_NOW);
  if (module == nullptr) bad_input(std::string("SHADER_OPTIMIZATION has no optimizer: ") + dlerror());
  const auto run = reinterpret_cast<decltype(&kiln_optimize_spirv)>(dlsym(module, "kiln_optimize_spirv"));
  std::string complaint;
  Words result = words;
  if (!run(result, flags, complaint)) bad_input("SHADER_OPTIMIZATION failed: " + complaint);
  return result;
}

void add_module_requirements(const Words& words, Requirements& requirements) {
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> SpvWordCountShift) {
    const uint32_t opcode = words[at] & SpvOpCodeMask;
    if (opcode == SpvOpCapability) {
      const auto feature = kFeatureOfCapability.find(words[at + 1]);
      if (feature != kFeatureOfCapability.end()) requirements.features.insert(feature->second);
    } else if (opcode != SpvOpExtension) {
      return;
    } else if (const auto promise = kPromiseOfExtension.find(reinterpret_cast<const char*>(&words[at + 1]));
               promise != kPromiseOfExtension.end()) {
      requirements.wished_extensions.insert(promise->second);
    }
  }
}

void warm_up_compiler() {
  // glslang keeps a table for each language version, but one for all stages and SPIR-V versions.
  for (const std::string version : {"310 es", "430", "450"}) {
    compile_shader({"warm-up", VK_SHADER_STAGE_VERTEX_BIT, Language::Glsl, "#version " + version + "\nvoid main() {}"});
  }
}

}  // namespace kiln::cts
