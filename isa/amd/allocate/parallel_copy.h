// Orders moves that are meant to happen at once.
#pragma once

#include <vector>

#include "isa/amd/machine/program.h"

namespace kiln::amd {

struct WordMove {
  Location to;
  Location from;  // kNowhere for the constant.
  uint32_t constant = 0;
  int32_t readers = 0;  // Of its destination, among the moves still to come. emit_parallel_copy() counts them.
};

/// Appends instructions with the effect of all the moves at once, and empties the list. No two have one destination.
/// Cycles, and moves into a slot from anything but a register, go through the bank's spare register or a spare slot.
void emit_parallel_copy(Program& program, Bank bank, std::vector<WordMove>& moves, Buffer<Instr>& code);

}  // namespace kiln::amd
