// Lowers arithmetic: what only the High level has, what the chip lacks, and what it does slowly.
#pragma once

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// All other arithmetic stays as it is, and never gets to lower_arithmetic().
inline constexpr ir::OpSet kLoweredArithmetic = [] {
  using enum ir::Op;
  return ir::OpSet{IMul, UDiv, URem, IDiv, IRem, UToU, IToI, And, UShr, UBitField, FSign, IDot4, UDot4};
}();

ir::Value lower_arithmetic(Walk& walk, ir::Value value);

}  // namespace kiln::amd::lowering
