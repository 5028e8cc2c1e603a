// The checker of Machine code before allocation.
#pragma once

#include "isa/amd/machine/program.h"

namespace kiln::amd {

/// Checks a program in SSA form: both graphs, phis, operand kinds, SCC, and that each temporary is defined once, on
/// every path to its uses. Throws an internal error that names the instruction and the rule.
void validate(const Program& program);

}  // namespace kiln::amd
