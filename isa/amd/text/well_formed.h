// What the passes and their checkers take for granted, because selection never makes anything else: how many operands
// an instruction has, that a tied source dies, that a loop is entered at its header. Text can say anything, so it has
// to pass these rules before any of them sees it.
#pragma once

#include "isa/amd/machine_passes.h"

namespace kiln::amd::text {

/// The first rule that an instruction breaks by itself, or null.
const char* find_fault(const Program& program, const Instr& instr, Form form);

/// The rules that span instructions and blocks, for a program that validate() accepts. Throws a BadInput error.
void check_well_formed(const Program& program);

}  // namespace kiln::amd::text
