// Machine code as text for people, in dumps and in the messages of checks.
#pragma once

#include <string>

#include "isa/machine/program.h"

namespace kiln::isa {

std::string print(const Program& program, const Instr& instr);
std::string print(const Program& program);

}  // namespace kiln::isa
