// The arithmetic that only the High level has, as other arithmetic. These are not passes, since the walk that makes Low
// IR can call them on its way.
#pragma once

#include "ir/builder.h"

namespace kiln::opt {

/// Which operands all lanes seem to agree on. It chooses between forms that are right either way.
struct UniformOperands {
  bool dividend = false;
  bool divisor = false;
};

/// Builds a udiv, urem, idiv or irem of words. The target's frcp must be within one unit in the last place.
ir::Value build_division(ir::Builder& b, ir::Op op, ir::Value x, ir::Value y, UniformOperands uniform);

/// Builds an fsign from compares and selects.
ir::Value build_float_sign(ir::Builder& b, ir::Value x);

}  // namespace kiln::opt
