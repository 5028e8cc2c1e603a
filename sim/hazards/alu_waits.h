// What the watches of RDNA3 and later share: which ALU results an instruction waits for, and sets of SGPRs.
#pragma once

#include <bitset>
#include <span>

#include "sim/execute/step.h"

namespace kiln::sim {

using Sgprs = std::bitset<enc::code::kZero>;

inline const Sgprs kVccPair = Sgprs(3) << enc::code::kVccLo, kExecPair = Sgprs(3) << enc::code::kExecLo;

Sgprs sgprs_in(std::span<const RegisterRange> ranges);

// The fields of s_waitcnt_depctr for which the instruction waits, by its own immediate or by its nature.
uint16_t waits_of(const Step& step);
// Whether, as Mesa 26 has it, the instruction also waits for the SALU's results by its nature.
bool waits_for_salu_results(const Step& step);

}  // namespace kiln::sim
