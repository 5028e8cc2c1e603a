// Machine code as text, for dumps, tests and the messages of checks. The text holds all that a later pass reads, and
// text/ parses it back. docs/internals/machine.md describes the language.
#pragma once

#include <span>
#include <string>

#include "isa/amd/machine/program.h"

namespace kiln::amd {

std::string print(const Program& program, const Instr& instr);
/// The blocks with their edges, before or after allocation.
std::string print(const Program& program);
/// Flat code.
std::string print(const Program& program, std::span<const Instr> code);

}  // namespace kiln::amd
