// A block comes after those that dominate it, so one sweep can hand each block's depth on to where it branches.
// Of a switch only the default and the last case are followed, since the others need the selector's width.
#include "frontend/nesting.h"

#include <fmt/core.h>

#include <spirv/unified1/spirv.hpp11>
#include <unordered_map>

#include "frontend/source.h"

namespace kiln::frontend {

void check_nesting(std::span<const uint32_t> words, const std::string& name) {
  constexpr uint32_t kMaxNesting = 1023;  // SPIR-V's own limit.
  constexpr size_t kFirstInstruction = 5;
  std::unordered_map<uint32_t, uint32_t> depth_of;
  uint32_t depth = 0;
  for (size_t at = kFirstInstruction, size = 0; at < words.size(); at += size) {
    size = words[at] >> spv::WordCountShift;
    if (size == 0 || size > words.size() - at) return;
    const auto reach = [&](size_t operand) {
      return operand < size ? depth_of.try_emplace(words[at + operand], depth).first->second : depth;
    };
    using enum spv::Op;
    switch (static_cast<spv::Op>(words[at] & spv::OpCodeMask)) {
      case OpLabel:
        depth = 0;
        depth = reach(1);
        break;
      case OpBranch: reach(1); break;
      case OpBranchConditional: reach(2), reach(3); break;
      case OpSwitch: reach(2), reach(size - 1); break;
      case OpSelectionMerge:
      case OpLoopMerge:
        reach(1);
        if (++depth > kMaxNesting)
          fail({name}, fmt::format("word {}: control flow is nested deeper than the limit of {}", at, kMaxNesting));
        break;
      default: break;
    }
  }
}

}  // namespace kiln::frontend
