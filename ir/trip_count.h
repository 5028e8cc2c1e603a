// How often a loop's body runs, where a counter and its bound tell.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/function.h"

namespace kiln::ir {

/// The trips until the first test of a counter ends the loop; other breaks may end it sooner. A counter that rises to a
/// constant from an unknown start, as in a loop that a workgroup shares out, is taken to start at 0. So this is an
/// estimate for statistics, and no ground for a rewrite.
std::optional<uint32_t> estimate_trips(const Function& function, Value loop);

}  // namespace kiln::ir
