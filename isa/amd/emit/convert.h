#pragma once

#include <array>
#include <optional>

#include "isa/amd/encoding/instruction.h"
#include "isa/amd/machine/program.h"

namespace kiln::amd {

/// An allocated hardware instruction as the encoder takes it, in its shortest form.
enc::Instruction convert(const Program& program, const Instr& instr);

using Pair = std::array<enc::Instruction, 2>;
/// The two in an order and a spelling in which they can issue together, if there is any.
std::optional<Pair> arrange_pair(const enc::Chip& chip, const enc::Instruction& one, const enc::Instruction& other);

}  // namespace kiln::amd
