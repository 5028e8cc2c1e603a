// What the layer itself reads of SPIR-V, or changes in it.
#include <algorithm>

#include "vulkan/layer/program/recipe.h"
#include "vulkan/shared/declarations.h"
#include "vulkan/shared/specialize.h"

namespace kiln::layer {

Module specialize(const Module& module, const VkSpecializationInfo& values) {
  std::vector<uint32_t> words = module.words;
  const char* obstacle = vk::specialize(words, values);
  fall_back_if(obstacle != nullptr, obstacle);
  return Module(std::move(words));
}

bool declares_invariance(const Module& module) {
  bool found = false;
  vk::visit_declarations(std::span(module.words), [&](spv::Op op, std::span<const uint32_t> words) {
    const bool has_no_operand =
        (op == spv::Op::OpDecorate && words.size() == 3) || (op == spv::Op::OpMemberDecorate && words.size() == 4);
    found |= has_no_operand && words.back() == static_cast<uint32_t>(spv::Decoration::Invariant);
  });
  return found;
}

bool declares_subgroups(const Module& module) {
  using enum spv::Capability;
  // GroupNonUniformRotateKHR and QuadControlKHR are newer than some headers.
  constexpr spv::Capability kOthers[] = {Groups,
                                         SubgroupBallotKHR,
                                         SubgroupVoteKHR,
                                         GroupNonUniformPartitionedNV,
                                         spv::Capability{6026},
                                         spv::Capability{5087}};
  bool found = false;
  vk::visit_declarations(std::span(module.words), [&](spv::Op op, std::span<const uint32_t> words) {
    if (op != spv::Op::OpCapability) return;
    const auto capability = static_cast<spv::Capability>(words.back());
    const bool is_core = capability >= GroupNonUniform && capability <= GroupNonUniformQuad;
    found |= is_core || std::ranges::count(kOthers, capability) != 0;
  });
  return found;
}

}  // namespace kiln::layer
