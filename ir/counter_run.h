// Counts a loop's trips by running it on what is known of its values, where no formula gives them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ir/function.h"

namespace kiln::ir {

/// A test that every trip makes, and that ends the loop.
struct LoopExit {
  Value condition;
  bool exits_if;
};

/// The if whose arms a phi joins, or kNone for any other value.
Value joined_by(const Function& function, Value value);

/// The number of trips that are complete before one of the tests is sure to end the loop, if that is a few thousand at
/// most. This follows any number of counters and flags, as long as they start from constants.
std::optional<uint32_t> run_counters(const Function& function, Value loop, std::span<const LoopExit> exits);

}  // namespace kiln::ir
