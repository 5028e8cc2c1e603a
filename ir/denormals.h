// Where a shader asks that denormals be flushed, an operation may be left out only if its result is never one.
#pragma once

#include "ir/function.h"

namespace kiln::ir {

/// Whether the operation computes a float, which is then never a denormal at a size that the mode flushes.
bool flushes_result(Op op);

/// Whether a float of a size that the function's mode flushes is plainly no denormal.
bool is_flushed(const Function& function, Value value);

}  // namespace kiln::ir
