// Machine code as text for people, in dumps and in the messages of checks.
#pragma once

#include <string>

#include "isa/amd/machine/program.h"

namespace kiln::amd {

std::string print(const Program& program, const Instr& instr);
std::string print(const Program& program);

}  // namespace kiln::amd
