// Loop-invariant motion, as a step of a placement: it finds what an innermost loop computes anew on each trip from
// values that the loop cannot change.
//
//   loop {                      %k = fmul %a, %b
//     %k = fmul %a, %b    =>    loop {
//     ...                         ...
//
// Such a value is given the arm around the loop, and the upward walk then puts it just before the loop. There it also
// runs where the loop would not have reached it, so the target says for which operations that is harmless. It also
// holds a register all through the loop, so each loop gives up only as many values as the target has room for.
// Several arms often compute the same. The later ones then get the first as their `twin`, and need no code.
#pragma once

#include "opt/lower/placement.h"

namespace kiln::opt {

/// Whether a value may be computed before the loop that holds it.
enum class Early : uint8_t {
  Never,
  IfReached,  // Only if the loop's first trip is sure to reach it.
  /// It may be computed, but its value may be stale, so what can fault on it may run early only if it is reached.
  Unproven,
  Always,
};

struct HoistingRules {
  // The registers that the values hoisted from one loop may hold.
  int32_t wave_registers;
  int32_t lane_registers;
  int32_t boolean_cost;  // In registers of the wave, which hold booleans as masks.
  /// Asked only about values that are not plain arithmetic, which may always run early.
  Early (*may_run_early)(const Placement& placement, ir::Value value);
};

/// Runs after the survey, once the back end has said which values are `per_lane`, and before the upward walk.
void hoist_invariants(Placement& placement, const HoistingRules& rules);

}  // namespace kiln::opt
