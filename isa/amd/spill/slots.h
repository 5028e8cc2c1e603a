// Gives a slot to each value that needs one. A phi shares its slot with its sources wherever they are never live
// together, which saves a load and a store on the edge. Beyond that, a slot is used again once its value is dead.
#pragma once

#include <vector>

#include "isa/amd/machine/liveness.h"
#include "isa/amd/spill/next_use.h"
#include "isa/amd/spill/rewrite.h"

namespace kiln::amd {

/// Returns a slot for each value, and counts them in Program::use. Throws if a lane's scratch cannot hold them.
std::vector<Location> assign_slots(Program& program, const Liveness& liveness, const NextUse& next_use,
                                   const SpilledValues& values, const SpillCode& code);

}  // namespace kiln::amd
