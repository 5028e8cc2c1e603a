// Bounds on words and on the trips of loops, from the few instructions that make a value.
//
//   n = umin m, 2; loop { i = phi 0, i + 1; if i >= n { break }; ... }
//
// Here n is 0 to 2, so `2 >= n` is decided, and the test ends the loop in one of the trips 0 to 2.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ir/function.h"
#include "ir/induction.h"

namespace kiln::opt {

inline bool compares_words(ir::Op op, ir::Type operands) {
  return has(op, ir::trait::kCompare) && !has(op, ir::trait::kFloat) && operands == ir::k32;
}

/// The result of a comparison of two words, if their bounds or a common base decide it. The steps are ignored.
std::optional<bool> decide(const ir::Function& function, ir::Op comparison, ir::Progression left,
                           ir::Progression right);

/// An exit that compares two progressions of words, of which at least one moves.
struct CountedExit : ir::LoopExit {
  std::array<ir::Progression, 2> sides;
};

/// The loop's first such exit. Its branch is kNone if there is none.
CountedExit find_counted_exit(const ir::Function& function, ir::Value loop);

/// The earliest and the latest trip in which an exit ends its loop, if nothing else does. They hold for every lane as
/// long as the bases lie before the loop.
struct LastTrip {
  uint32_t earliest = 0;
  uint32_t latest = 0;
};

std::optional<LastTrip> find_last_trip(const ir::Function& function, const CountedExit& exit);

}  // namespace kiln::opt
