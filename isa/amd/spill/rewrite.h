// Puts what the spiller's walk has decided into the program.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "isa/amd/spill/values.h"

namespace kiln::amd {

struct NewCode {
  Point point;
  Instr instr;
};

/// The lists of code are in the order of their points.
struct SpillCode {
  std::vector<NewCode> phis;
  std::vector<NewCode> reloads;
  std::vector<std::pair<uint32_t, uint32_t>> slot_copies;  // A phi in a slot, and a source that it reads from one.
};

/// Adds the code and the stores, and gives operands their final names and slots. `slots` has one for each value.
void rewrite_spilled(Program& program, const SpilledValues& values, const SpillCode& code,
                     std::span<const Location> slots);

}  // namespace kiln::amd
