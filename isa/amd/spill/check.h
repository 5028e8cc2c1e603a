// The check that spilling has kept the meaning of a program, which shares no code with the spiller.
#pragma once

#include "isa/amd/machine/program.h"

namespace kiln::amd {

/// Throws an internal error unless each instruction of `after` that `before` had reads the values that it read there.
/// It relies on validate() and check_allocation() for the rest: that each temporary is defined on every path to its
/// reads, and that each slot holds the temporary that its operand names.
void check_spilling(const Program& before, const Program& after);

}  // namespace kiln::amd
