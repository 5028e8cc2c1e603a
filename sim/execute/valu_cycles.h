// How long an instruction keeps the vector ALU busy. The rates are the simulator's own, so that they can judge the
// compiler's cost model.
#pragma once

#include <cstdint>

#include "isa/amd/encoding/instruction.h"
#include "sim/hardware.h"

namespace kiln::sim {

// RDNA runs a wave64 in two passes of 32 lanes, and skips a pass that has no active lane.
struct ValuCycles {
  uint8_t one_half = 0;
  uint8_t both_halves = 0;
};

// None for an instruction of another unit. A dual-issue pair takes as long as its first instruction.
ValuCycles valu_cycles(const Hardware& hardware, unsigned wave_size, const enc::Instruction& instruction);

}  // namespace kiln::sim
