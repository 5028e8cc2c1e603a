// Register allocation on SSA form, for one bank along its own graph, with spilling in the same walk.
//
//   %v1 = v_not_b32 %v0            %v1:v0 = v_not_b32 %v0:v0
//   ...                     =>     vslot0 = move v0             <- only if %v1 is ever evicted
//   %v9 = v_not_b32 %v1            ...
//                                  v3 = move vslot0
//                                  %v9:v3 = v_not_b32 %v1:v3
//
// The allocator assumes a program that validate() accepts, with its liveness up to date. Each tied source dies in its
// instruction, and no temporary is in two different groups of one instruction. It guarantees that every operand is in a
// register that holds its value on every path, that groups are adjacent and aligned, and that the limit is kept.
//
// Blocks are visited in their order, in which all predecessors but a back edge's come first. Three invariants hold
// throughout the walk, and the guarantee follows from them.
//
// 1. A live value is in exactly one run of registers, or in none. To move it changes nothing but the record of where it
//    is now, since every operand carries its own location. So a live range splits wherever a tuple needs room, and
//    there is no SSA form to repair.
//
// 2. A live value that is in no register is in its slot. When registers run out, the value whose next use is furthest
//    off is evicted (Belady's rule), which only marks it as spilled. After the walk, each such value is stored once,
//    right after its definition. The definition dominates every use and the value never changes, so the slot is right
//    on every path. It is right in every lane too, since the store runs under the same EXEC as the definition. A phi
//    that is evicted at once has its slot as its location, and the edges write there.
//
// 3. The places at the entry and at the exit of each block are recorded. A block starts from those of one predecessor,
//    and takes no account of the others but to drop what they do not hold in a register. After the walk, each edge gets
//    a parallel copy from its origin's exit to its target's entry, which also gives the phis their values. There is
//    always a place for that copy: the logical graph has no critical edge, and a taken branch can get code of its own.
//
// One register above all that are handed out stays free, so that a parallel copy can break a cycle or go from slot to
// slot. SGPRs are allocated first, since their slots are lanes of VGPRs that the second run must leave alone.
//
// allocate.cpp is the walk. Its state is a RegisterFile (where values are), PendingLoads (which registers would cost a
// wait) and a RoomMaker (moves and evictions). SpillSlots and edges.h finish the work.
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
