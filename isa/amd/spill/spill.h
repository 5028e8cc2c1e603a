// Lowers the register pressure to what the allocator can hold, in the manner of Braun and Hack ("Register Spilling and
// Live-Range Splitting for SSA-Form Programs", 2009).
//
//   %v1 = v_not_b32 %v0            %v1 = v_not_b32 %v0
//   ...                     =>     %v1:vslot0 = spill %v1
//   %v9 = v_not_b32 %v1            ...
//                                  %v10 = fill %v1:vslot0
//                                  %v9 = v_not_b32 %v10
//
// The pass assumes SSA form with its liveness up to date, and leaves SSA form that keeps the contract of
// allocate/footprint.h. One walk for each bank follows which values are *resident*, that is, in a register. When there
// are too many, those whose next use is furthest off are evicted (Belady's rule). Three things make the result right.
//
// 1. Each read names the value's present *name*: its own temporary, or the fill that brought it back. Where paths meet
//    with different names, or one has it in its slot, a new phi joins them. A phi may read a slot and may lie in one,
//    so the allocator's moves on edges are all the code that edges need.
//
// 2. An eviction makes no code. After the walk, each value whose slot is read gets one store, at a point that dominates
//    all its evictions. No path to that point has evicted the value, so it is still resident there under its own name.
//    The point is as late as it can be, so a value that only a rare branch evicts is stored only there, and it lies in
//    no loop that the definition is outside of.
//
// 3. A store of a VGPR saves only the active lanes. Dominance is therefore that of the logical graph, in which every
//    lane that reaches a fill has passed the store. Within a block EXEC may change, but it never gains a lane between
//    two instructions on VGPRs, so a store stands right before such an instruction or right after the definition.
//
// A constant or a descriptor is made again instead of filled. SGPRs go first, since their slots are lanes of VGPRs.
//
// spill.cpp is the walk and joins.h its step from block to block. Its state is the Residents, and the SpilledValues
// from which rewrite.h and slots.h finish the work.
#pragma once

#include "isa/amd/machine/limits.h"
#include "isa/amd/machine/liveness.h"

namespace kiln::amd {

/// Does next to nothing if the program fits. Keeps the liveness up to date, and counts the slots in Program::use.
/// Throws if the limits are too low for even one instruction.
void spill_registers(Program& program, Liveness& liveness, const Limits& limits);

}  // namespace kiln::amd
