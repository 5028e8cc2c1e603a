// Reads what compute and graphics pipelines have in common.
#include <algorithm>
#include <bit>

#include "vulkan/layer/program/recipe.h"
#include "vulkan/layer/radv/probe_shaders.h"
#include "vulkan/shared/files.h"
#include "vulkan/shared/structures.h"

namespace kiln::layer {
namespace {

using vk::find_in_chain;

/// A program that asks for binaries or assembly gets RADV's, so Kiln's code never leaves a pipeline.
void check_flags(uint64_t flags) {
  constexpr uint64_t kHarmless = VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT |
                                 VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT | VK_PIPELINE_CREATE_DERIVATIVE_BIT |
                                 VK_PIPELINE_CREATE_DISPATCH_BASE_BIT | VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
                                 VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT |
                                 VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT;
  fall_back_if((flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0, "the pipeline is a library");
  if ((flags & ~kHarmless) != 0)
    throw Fallback("the pipeline has create flags that the layer does not support", vk::hex(flags & ~kHarmless));
}

constexpr VkStructureType kRobustness = KILN_TYPE(PIPELINE_ROBUSTNESS_CREATE_INFO_EXT);

/// If any kind of buffer in any stage must be robust, all are. The device's default is kept even where it is waived.
void read_robustness(const void* chain, KilnPipelineState& state) {
  const auto* info = find_in_chain<VkPipelineRobustnessCreateInfoEXT>(chain, kRobustness);
  if (info == nullptr) return;
  const auto strictest = std::max({info->storageBuffers, info->uniformBuffers, info->vertexInputs});
  state.robust_buffer_access |= strictest >= VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT;
  if (strictest == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2_EXT)
    state.robustness |= KILN_ROBUST_BUFFER_ACCESS_2;
  if (info->images == VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_2_EXT)
    state.robustness |= KILN_ROBUST_IMAGE_ACCESS;
}

void read_common(const Surroundings& surroundings, const auto& info, Recipe& recipe) {
  check_flags(flags_of(info.pNext, info.flags));
  fall_back_if(find_in_chain<void>(info.pNext, KILN_TYPE(PIPELINE_LIBRARY_CREATE_INFO_KHR)),
               "the pipeline is linked from libraries");
  allow_in_chain(info.pNext, {CreateFlags2::kType, kRobustness, KILN_TYPE(PIPELINE_CREATION_FEEDBACK_CREATE_INFO),
                              KILN_TYPE(PIPELINE_RENDERING_CREATE_INFO)});
  KilnPipelineState& state = recipe.state;
  state.robust_buffer_access = surroundings.has_robust_buffers;
  state.robustness = surroundings.robustness;
  read_robustness(info.pNext, state);
  for (const VkPipelineShaderStageCreateInfo& stage : stages_of(info)) {
    constexpr VkFlags kKnown = VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT |
                               VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    fall_back_if((stage.flags & ~kKnown) != 0, "a stage has flags that the layer does not support");
    allow_in_chain(stage.pNext,
                   {KILN_TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO),
                    KILN_TYPE(SHADER_MODULE_CREATE_INFO), KILN_TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), kRobustness});
    read_robustness(stage.pNext, state);
    const auto* required = find_in_chain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
        stage.pNext, KILN_TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO));
    if (required == nullptr) continue;
    recipe.wave_size = required->requiredSubgroupSize;
    fall_back_if(recipe.wave_size != 64 && stage.stage != VK_SHADER_STAGE_COMPUTE_BIT,
                 "a graphics stage requires a subgroup size of 32");
  }

  const std::shared_ptr<const Layout> layout = surroundings.objects.pipeline_layouts.find(info.layout);
  fall_back_if(layout->obstacle != nullptr, layout->obstacle);
  recipe.bindings = layout->bindings;
  recipe.foreign = layout->foreign;
  const TestedDriver& driver = surroundings.driver;
  recipe.target = driver.chip.target;
  state.push_constant_bytes = layout->push_constant_bytes;
  state.samples = 1;
  state.conventions = driver.chip.has_ngg ? KILN_ALL_GROUP_COUNTS : KILN_GROUP_COUNT_POINTER;
  if (driver.records->dynamic_buffer_place != 0) {
    state.conventions |= KILN_DYNAMIC_BUFFER_TABLE;
  } else {
    for (KilnDescriptorBinding& binding : recipe.bindings)
      binding.offset += is_dynamic(binding) ? state.push_constant_bytes : 0;
  }
}

/// A shader that can tell must have the subgroup size that the device reports, unless the program requires another.
void prefer_wave32(const Chip& chip, Recipe& recipe) {
  const auto can_tell = [](const Shader& shader) { return declares_subgroups(*shader.module); };
  if (chip.has_ngg && recipe.wave_size == 0 && std::ranges::none_of(recipe.shaders, can_tell)) recipe.wave_size = 32;
}

std::shared_ptr<const Module> module_of(const Objects& objects, const VkPipelineShaderStageCreateInfo& stage) {
  if (stage.module != VK_NULL_HANDLE) return objects.modules.find(stage.module);
  const auto* code = find_in_chain<VkShaderModuleCreateInfo>(stage.pNext, KILN_TYPE(SHADER_MODULE_CREATE_INFO));
  fall_back_if(code == nullptr, "a stage has an identifier or a binary in place of SPIR-V");
  return std::make_shared<const Module>(*code);
}

}  // namespace

std::optional<VkStructureType> unknown_in_chain(const void* chain, std::initializer_list<VkStructureType> known) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(chain); link != nullptr; link = link->pNext) {
    if (std::ranges::count(known, link->sType) == 0) return link->sType;
  }
  return std::nullopt;
}

void allow_in_chain(const void* chain, std::initializer_list<VkStructureType> known) {
  if (const auto type = unknown_in_chain(chain, known))
    throw Fallback("the pipeline has an extension structure that the layer does not support",
                   "sType " + std::to_string(*type));
}

uint64_t flags_of(const void* chain, VkPipelineCreateFlags flags) {
  const auto* wider = find_in_chain<CreateFlags2>(chain, CreateFlags2::kType);
  return wider != nullptr ? wider->flags : flags;
}

std::span<const VkPipelineShaderStageCreateInfo> stages_of(const VkComputePipelineCreateInfo& info) {
  return {&info.stage, 1};
}

std::span<const VkPipelineShaderStageCreateInfo> stages_of(const VkGraphicsPipelineCreateInfo& info) {
  // The stages of a library, or of a pipeline made from libraries, may be ignored and then need not be valid.
  const bool is_library = (flags_of(info.pNext, info.flags) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0;
  if (is_library || find_in_chain<void>(info.pNext, KILN_TYPE(PIPELINE_LIBRARY_CREATE_INFO_KHR))) return {};
  return {info.pStages, info.stageCount};
}

void read_shaders(const Objects& objects, std::span<const VkPipelineShaderStageCreateInfo> stages, Recipe& recipe) {
  for (const VkPipelineShaderStageCreateInfo& stage : stages) {
    fall_back_if(stage.stage > VK_SHADER_STAGE_COMPUTE_BIT, "the pipeline has task or mesh shaders");
    std::shared_ptr<const Module> module = module_of(objects, stage);
    if (stage.pSpecializationInfo != nullptr && stage.pSpecializationInfo->mapEntryCount != 0)
      module = std::make_shared<const Module>(specialize(*module, *stage.pSpecializationInfo));
    recipe.shaders.push_back({static_cast<KilnStage>(std::countr_zero<uint32_t>(stage.stage)), stage.pName, module});
  }
  std::ranges::sort(recipe.shaders, {}, &Shader::stage);
}

void read_state(const Surroundings& surroundings, const VkComputePipelineCreateInfo& info, Recipe& recipe) {
  read_common(surroundings, info, recipe);
  if (surroundings.settings.wave32.compute) prefer_wave32(surroundings.driver.chip, recipe);
}

void read_state(const Surroundings& surroundings, const VkGraphicsPipelineCreateInfo& info, Recipe& recipe) {
  read_common(surroundings, info, recipe);
  if (surroundings.settings.wave32.graphics) prefer_wave32(surroundings.driver.chip, recipe);
  const auto has = [&](KilnStage stage) { return std::ranges::count(recipe.shaders, stage, &Shader::stage) != 0; };
  fall_back_if(!has(KILN_STAGE_VERTEX), "the pipeline has no vertex shader");
  recipe.has_fragment_stage = has(KILN_STAGE_FRAGMENT);
  if (has(KILN_STAGE_TESS_CONTROL) || has(KILN_STAGE_GEOMETRY)) {
    recipe.obstacle = "the pipeline has tessellation or geometry shaders";
  } else if (declares_invariance(*recipe.shaders.front().module)) {
    // Another pipeline that must compute the same bits may keep RADV's code.
    recipe.obstacle = "the vertex shader has an invariant output";
  } else if (surroundings.settings.forces_shading_rate && recipe.has_fragment_stage) {
    recipe.obstacle = "RADV is set to force a shading rate";
  }
  read_fixed_function(surroundings.objects, info, recipe);
  if (!recipe.has_fragment_stage)
    recipe.shaders.push_back({KILN_STAGE_FRAGMENT, "main", std::make_shared<const Module>(empty_fragment_shader())});
}

}  // namespace kiln::layer
