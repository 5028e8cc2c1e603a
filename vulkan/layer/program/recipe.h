// A recipe is all that Kiln needs to compile one of the program's pipelines, read from its create info.
#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/kiln.h"
#include "vulkan/layer/program/objects.h"
#include "vulkan/layer/radv/tested.h"
#include "vulkan/layer/settings.h"

namespace kiln::layer {

struct Shader {
  KilnStage stage;
  std::string entry_point;
  std::shared_ptr<const Module> module;  // With the pipeline's values for its specialization constants.
};

struct Recipe {
  std::vector<Shader> shaders;  // In the order of the stages.
  const char* target = "";
  uint32_t wave_size = 0;
  KilnPipelineState state{};  // Without the three lists below.
  std::vector<KilnDescriptorBinding> bindings;
  std::vector<KilnVertexAttribute> attributes;
  std::vector<KilnColorTarget> targets;

  std::vector<ForeignBinding> foreign;
  bool has_fragment_stage = false;  // If not, an empty shader stands for it, so that no parameter is exported.
  bool has_dynamic_topology = false;
  const char* obstacle = nullptr;  // Why the pipeline is only captured, though its state is known.

  /// Of all that the code depends on, so it is the same in every run. It also serves a recipe that was read in part.
  [[nodiscard]] uint64_t hash() const;
};

/// A recipe as kiln.h takes it.
class CompilerInput {
 public:
  explicit CompilerInput(const Recipe& recipe);
  CompilerInput(const CompilerInput&) = delete;
  CompilerInput& operator=(const CompilerInput&) = delete;

  [[nodiscard]] const KilnPipelineInfo* info() const { return &info_; }

 private:
  std::vector<KilnStageInfo> stages_;
  KilnPipelineState state_;
  KilnOptions options_;
  KilnPipelineInfo info_;
};

/// What a create info does not say.
struct Surroundings {
  const Objects& objects;
  const TestedDriver& driver;
  bool has_robust_buffers;
  uint64_t robustness;  // KilnRobustness bits.
  const Settings& settings;
};

std::span<const VkPipelineShaderStageCreateInfo> stages_of(const VkComputePipelineCreateInfo& info);
std::span<const VkPipelineShaderStageCreateInfo> stages_of(const VkGraphicsPipelineCreateInfo& info);
uint64_t flags_of(const void* chain, VkPipelineCreateFlags flags);

// These fill in a recipe, in this order. Each throws Fallback for anything that it does not know to be harmless.
void read_shaders(const Objects& objects, std::span<const VkPipelineShaderStageCreateInfo> stages, Recipe& recipe);
void read_state(const Surroundings& surroundings, const VkComputePipelineCreateInfo& info, Recipe& recipe);
void read_state(const Surroundings& surroundings, const VkGraphicsPipelineCreateInfo& info, Recipe& recipe);

/// The part of read_state() for a graphics pipeline's fixed function.
void read_fixed_function(const Objects& objects, const VkGraphicsPipelineCreateInfo& info, Recipe& recipe);

/// The same module with other defaults for its specialization constants.
Module specialize(const Module& module, const VkSpecializationInfo& values);

bool declares_invariance(const Module& module);
/// Whether its results may depend on the size of a subgroup.
bool declares_subgroups(const Module& module);

std::optional<VkStructureType> unknown_in_chain(const void* chain, std::initializer_list<VkStructureType> known);

/// Throws Fallback if the chain has any other structure.
void allow_in_chain(const void* chain, std::initializer_list<VkStructureType> known);

inline bool is_dynamic(const KilnDescriptorBinding& binding) {
  return binding.type == KILN_DESCRIPTOR_UNIFORM_BUFFER_DYNAMIC ||
         binding.type == KILN_DESCRIPTOR_STORAGE_BUFFER_DYNAMIC;
}

}  // namespace kiln::layer
