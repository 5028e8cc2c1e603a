// Reads the lines of Machine text that follow the first.
#pragma once

#include <span>

#include "isa/amd/emit/emit.h"
#include "isa/amd/text/read_instruction.h"

namespace kiln::amd::text {

/// Fills in the blocks, both of their graphs and the loops.
void read_blocks(std::span<Line> lines, InstructionReader& reader, Program& program);
void read_flat_code(std::span<Line> lines, InstructionReader& reader, const Program& program, FlatCode& flat);

}  // namespace kiln::amd::text
