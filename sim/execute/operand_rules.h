// The limits on what one VALU instruction, or one dual-issue pair, may read. The encoder has checks of its own, which
// the simulator also runs; these are here so that a rule which the encoder lacks still stops the program.
#pragma once

#include "isa/amd/encoding/instruction.h"
#include "sim/hardware.h"

namespace kiln::sim {

// All throw a Fault.
void check_dpp(const Hardware& hardware, const enc::Instruction& instruction);
void check_constant_bus(const Hardware& hardware, const enc::Instruction& instruction);
void check_pair(const Hardware& hardware, unsigned wave_size, const enc::Instruction& first,
                const enc::Instruction& second);

}  // namespace kiln::sim
