#pragma once

#include "isa/encoding/instruction.h"
#include "isa/machine/program.h"

namespace kiln::isa {

/// An allocated hardware instruction as the encoder takes it, in its shortest form.
enc::Instruction convert(const Program& program, const Instr& instr);

}  // namespace kiln::isa
