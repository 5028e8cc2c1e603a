// Register allocation on SSA form, for both banks in one walk, each along its own graph.
//
//   %v1 = v_not_b32 %v0      =>    %v1:v3 = v_not_b32 %v0:v0
//   %v2 = v_not_b32 %v0            %v2:v2 = v_not_b32 %v0:v0
//   ds_write_b64 _, %v2+%v1        ds_write_b64 _, %v2:v2+%v1:v3
//
// The allocator assumes a program that validate() accepts, with its liveness up to date, whose pressure the spiller has
// brought within the limits that footprint.h states. Each tied source dies in its instruction, and no temporary is in
// two different groups of one instruction. It guarantees that every operand is in a register that holds its value on
// every path, that groups are adjacent and aligned, and that the limits are kept.
//
// Blocks are visited in their order, in which all predecessors but a back edge's come first. Two invariants hold
// throughout the walk, and the guarantee follows from them.
//
// 1. A live value is in exactly one run of registers. To move it changes nothing but the record of where it is now,
//    since every operand carries its own location. So a live range splits wherever a tuple needs room, and there is no
//    SSA form to repair.
//
// 2. The places at both ends of an edge are recorded. A block starts from those of one predecessor, and takes no
//    account of the others. After the walk, each edge gets a parallel copy from its origin's exit to its target's
//    entry, which also gives the phis their values. There is always a place for that copy: the logical graph has no
//    critical edge, and a taken branch can get code of its own.
//
// One register above all that are handed out stays free, so that a parallel copy can break a cycle or go from slot to
// slot.
//
// All else only saves moves. Before the walk, Affinity finds how long values live and which should share a register,
// and Clusters finds which should lie side by side. A Chooser follows that advice, and where it fails a RoomMaker moves
// values out of the way.
#pragma once

#include <memory>

#include "isa/amd/machine/limits.h"
#include "isa/amd/machine/liveness.h"

namespace kiln::amd {

/// Keeps its memory from one program to the next.
class RegisterAllocator {
 public:
  /// Gives each operand its location, inserts Moves, and fills in Program::use.
  void run(Program& program, const Liveness& liveness, const Limits& limits);

  struct Memory;

 private:
  std::shared_ptr<Memory> memory_;
};

}  // namespace kiln::amd
