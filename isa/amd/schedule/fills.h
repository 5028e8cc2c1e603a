// Schedules flat code again where the allocator has put fills into it. A fill stands right before its use, and so costs
// a whole round trip to memory, unless it climbs or other work goes in between.
//
//   v1 = v_not_b32 v2                          v0 = scratch_load_dword fill
//   v0 = scratch_load_dword fill       =>      v1 = v_not_b32 v2
//   v3 = v_not_b32 v0                          v3 = v_not_b32 v0
//
// The pass assumes that there are no waits or pairs yet. It makes the graph of each run of instructions from their
// effects and their registers: a read follows the write before it, and a write follows the reads and the write before
// it. So every instruction reads what it did, and the registers end as they did.
#pragma once

#include "isa/amd/emit/emit.h"

namespace kiln::amd {

void schedule_fills(const Program& program, FlatCode& flat);

}  // namespace kiln::amd
