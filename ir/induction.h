// A loop's induction variables, the tests that end it, and in closed form the trip in which a test does so. Trips count
// from 0.
//
//   loop { i = phi n + 2, i + 3; if i + 1 >= 10 { break }; ... }
//
// Here `i + 1` is the progression n + 3, n + 6, ..., and for n = 0 the test ends the loop in trip 3.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/function.h"

namespace kiln::ir {

/// An integer of at most 32 bits that is `base + start + trip * step`, modulo its size.
struct Progression {
  Value base = kNone;  // Its unknown part, if it has one.
  int64_t start = 0;
  int64_t step = 0;
};

enum class Reading : uint8_t {
  Exact,
  /// For estimates. A mask, a change of size or a carry is taken to change nothing, and the minimum with a constant to
  /// be that constant.
  Likely,
};

/// The value as a base and the constants that were added to it. The step is 0.
Progression split_sum(const Function& function, Value value, Reading reading = Reading::Exact);
/// A value of which nothing better is known is its own base. It may then change from trip to trip, unless it lies
/// before the loop.
Progression progression_of(const Function& function, Value loop, Value value, Reading reading = Reading::Exact);

/// The first trip in which a comparison of integers has that result, if the bases are 0. There is none if it never
/// does, or if an operand wraps around on the way.
std::optional<uint32_t> first_trip_where(Op comparison, bool result, Type type, Progression left, Progression right);

/// A test that ends the loop, and that a trip makes unless it has jumped before.
struct LoopExit {
  Value branch = kNone;
  Value condition = kNone;  // Negations are taken off.
  bool exits_if = true;
};

/// The first such test from a place in the loop's body on. Its branch is kNone if there is none.
LoopExit next_exit(const Function& function, Value loop, Value from);
/// Whether a trip has done all its work when it comes to the test.
bool is_at_bottom(const Function& function, Value loop, const LoopExit& exit);

/// The marker that a phi follows.
inline Value join_of(const Function& function, Value phi) {
  while (function.op(phi) == Op::Phi) phi = previous(phi);
  return phi;
}

/// Whether the value is one of the phis that a loop carries from trip to trip.
inline bool is_carried_by(const Function& function, Value loop, Value value) {
  return function.op(value) == Op::Phi && value > loop && join_of(function, value) == loop;
}

}  // namespace kiln::ir
