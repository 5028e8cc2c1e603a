// Bounds on a 32-bit float, from the instructions that make it.
#pragma once

#include <limits>

#include "ir/function.h"

namespace kiln::opt::rules {

/// The bounds hold wherever the value is not NaN. Either zero may stand for the other.
struct Interval {
  static constexpr float kInfinite = std::numeric_limits<float>::infinity();

  float low = -kInfinite;
  float high = kInfinite;
  bool may_be_nan = true;

  [[nodiscard]] bool may_be_infinite() const { return low == -kInfinite || high == kInfinite; }
  [[nodiscard]] bool is_finite() const { return !may_be_nan && !may_be_infinite(); }
};

/// Looks at most `depth` instructions deep, and knows nothing about floats of other sizes.
Interval interval_of(const ir::Function& function, ir::Value value, int depth);

}  // namespace kiln::opt::rules
