// The check of spilling and allocation, which shares no code with either.
#pragma once

#include "isa/amd/machine/program.h"

namespace kiln::amd {

/// Follows every value through slots, and through registers once the program has them. Throws an internal error where
/// an instruction would read the wrong one.
void check_allocation(const Program& program);

}  // namespace kiln::amd
