// The code that allocation adds, once the walk has decided all places and the slots are known.
#pragma once

#include <span>

#include "isa/amd/allocate/room.h"
#include "isa/amd/allocate/slots.h"

namespace kiln::amd {

/// A block's snapshots of the register file.
struct Boundaries {
  Version entry{};  // After the phis.
  Version exit{};
};

/// Puts on each edge the moves from the places at its origin's exit to those at its target's entry, phis included.
void resolve_edges(Program& program, const Liveness& liveness, const RegisterFile& file, const SpillSlots& slots,
                   std::span<const Boundaries> boundaries);

/// Puts the walk's moves and fills into the code, and a store after the definition of each spilled value.
void insert_moves_and_stores(Program& program, const RegisterFile& file, const SpillSlots& slots,
                             std::span<const Insertion> insertions);

}  // namespace kiln::amd
