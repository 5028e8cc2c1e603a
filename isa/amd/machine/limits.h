// How many registers a program may use, and how many it should.
#pragma once

#include "isa/amd/encoding/chip.h"
#include "isa/amd/machine/program.h"

namespace kiln::amd {

struct Limits {
  Pressure most;    // Beyond this, values are spilled.
  Pressure budget;  // Up to this, more registers cost no occupancy.
  bool force_spill = false;
};

/// What the user allows; 0 leaves it to the chip.
struct LimitOptions {
  uint32_t max_sgprs = 0;
  uint32_t max_vgprs = 0;
  bool force_spill = false;
};

/// `needed` is the pressure before scheduling.
Limits choose_limits(const enc::Chip& chip, enc::ResourceUse use, const LimitOptions& options, Pressure needed);

}  // namespace kiln::amd
