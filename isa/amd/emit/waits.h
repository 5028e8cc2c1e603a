// Waits. The chip does not interlock memory: a load's register holds rubbish until the load has finished, and an export
// reads its registers and EXEC some time after it was issued. The wave has only counters of unfinished operations, and
// s_waitcnt stalls it until each counter has fallen to a given value.
//
//   v0 = global_load_dword ...
//   v1 = global_load_dword ...
//   s_waitcnt vm=1                 <- inserted: the first load has finished, the second need not have
//   v2 = v_not_b32 v0
//
// The pass assumes flat code in which every branch backwards closes a loop that is entered only at its header. It
// guarantees that on no path is a register read or written while a load to it is unfinished, nor written while an
// export has yet to read it.
//
// The pass sorts operations into queues by their kind, and the chip's table says on which counter each queue counts.
// A queue numbers its operations as they are issued, and each register remembers the last one that holds it. The
// invariant is that all operations of a queue up to the number `finished` are over on every path to this place.
//
// Vector loads finish in their order, as do samples and LDS accesses. If n operations of such a queue were issued after
// the one that we need, then a counter of at most n proves it finished: otherwise it and those n would all still count.
// Other queues on the same counter can only raise the counter, so they make the wait longer but never too short. Scalar
// loads and exports finish in any order, so only a counter of 0 proves anything about them. That in turn finishes every
// queue on the counter.
//
// A forward branch carries each held register to its label, with the number of operations that were issued after its
// own. Where paths meet, the smallest number wins, since a smaller count is a longer wait and so is right for all
// paths. A back edge may bring a register only if the loop's header has allowed for it, with no more later
// operations than it has. For any other it waits first, so the state of the header is right for every trip. If that
// would be a vector load or an LDS access, a second walk starts with those registers held at the header, and the load
// stays in flight.
//
// A store holds no register, and matters only to a barrier. A loop's header assumes that one is unfinished.
#pragma once

#include "isa/amd/emit/emit.h"

namespace kiln::amd {

/// Inserts the waits, and expands each barrier into its waits, the meeting of the waves and cache invalidations.
void insert_waits(Program& program, FlatCode& flat);

}  // namespace kiln::amd
