#pragma once

#include "ir/function.h"

namespace kiln::ir {

/// Sets flag::kDivergent on what may differ between the active lanes of a wave, and clears it elsewhere:
///  - on a value, if lanes may disagree about it;
///  - on an if, if its condition is divergent;
///  - on a scope or loop, if lanes may wait at its end while others are still inside;
///  - on a break, if it leaves lanes behind in a construct between itself and its target.
/// Rebuilding a function drops the marks.
void mark_divergence(Function& function);

}  // namespace kiln::ir
