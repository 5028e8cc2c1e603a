// Register allocation on SSA form, for one bank along its own graph, with spilling in the same walk.
//
// Blocks are visited in order, each starting from where a predecessor left the values. When registers run out, the
// value that is used latest is dropped (Belady), and it is filled again before its next use. A value is stored once,
// right after its definition, and only if it is ever dropped; being SSA, that slot is right on every path and in every
// lane. Where two paths disagree about a value's place, moves on the edge settle it, as they do for phis. So there is
// no SSA form to repair, and live ranges split wherever a tuple needs room.
//
// SGPRs go first, since their spill slots are lanes of VGPRs that the second run must leave alone.
#pragma once

#include "isa/amd/machine/limits.h"
#include "isa/amd/machine/liveness.h"

namespace kiln::amd {

/// Gives each operand of the bank its location, inserts Moves, and fills in Program::use. Throws if the limits are too
/// low for even one instruction.
void allocate_registers(Program& program, const Liveness& liveness, const Limits& limits, Bank bank);

/// Follows every value through registers and slots, sharing no code with the allocator, and throws an internal error
/// where an instruction would read the wrong one.
void check_allocation(const Program& program);

}  // namespace kiln::amd
