// What `unroll` does with a loop that stays, if its first trip is sure to pass the test at its top. The test moves to
// the bottom, where one branch both ends and repeats the loop. If the number of trips is known, the body is also
// repeated, so that its fetches overlap and share one test.
//
//   loop { i = phi 0, i + 1; if i >= 100 { break }; A(i) }
//     =>    loop { i = phi 0, i + 2; A(i); A(i + 1); if i + 2 >= 100 { break } }
//
// That is right because the tests that are left out are known to fail, and because what precedes a test has no effect,
// so it may run once more for the test than the source says.
#pragma once

#include <cstdint>

#include "ir/function.h"
#include "ir/induction.h"
#include "ir/liveness.h"
#include "opt/costs.h"

namespace kiln::opt {

/// The loop's first exit, if it only leaves the loop and follows nothing but pure instructions. Otherwise the branch
/// is kNone.
ir::LoopExit find_top_test(const ir::Function& function, ir::Value loop);

struct Repeats {
  uint32_t before = 0;  // Trips that are copied before the loop, so that the others divide evenly.
  uint32_t within = 1;  // Trips for each test.
};

Repeats choose_repeats(const ir::Function& function, const ir::Liveness& live, ir::Value loop, const Costs& costs);

}  // namespace kiln::opt
