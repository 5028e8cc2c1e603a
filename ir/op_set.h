#pragma once

#include <array>
#include <initializer_list>

#include "ir/opcode.h"

namespace kiln::ir {

/// A set of operations, which a walk can ask about each instruction without a branch.
class OpSet {
 public:
  constexpr OpSet(std::initializer_list<Op> ops = {}) {
    for (Op op : ops) add(op);
  }
  /// The operations for which `predicate` holds.
  static constexpr OpSet where(auto predicate) {
    OpSet set;
    for (size_t n = 0; n < kOpCount; ++n) set.members_[n] = predicate(static_cast<Op>(n));
    return set;
  }
  constexpr void add(Op op) { members_[static_cast<size_t>(op)] = true; }
  [[nodiscard]] constexpr bool has(Op op) const { return members_[static_cast<size_t>(op)]; }

 private:
  std::array<bool, kOpCount> members_{};
};

inline constexpr OpSet kNoOps;
inline constexpr OpSet kAllOps = OpSet::where([](Op) { return true; });

}  // namespace kiln::ir
