// Reorders each block before allocation, where only true dependences bind. Neither step lets the pressure rise above
// the budget, so scheduling costs no occupancy and causes no spill.
#pragma once

#include <vector>

#include "isa/amd/machine/effects.h"
#include "isa/amd/machine/liveness.h"

namespace kiln::amd {

/// An instruction of the block that is being scheduled.
struct Node {
  Instr instr;
  Pressure after;
  Effects effects;
  uint16_t load_depth = 0;  // For a load: how long the chain of loads is that leads to it.
};

struct Schedule {
  struct TempState {
    uint32_t ready = 0;   // The cycle in which it can be read.
    uint32_t wanted = 0;  // Stamps, for the instructions that are being hoisted.
    uint32_t dying = 0;
    uint16_t load_depth = 0;
    uint16_t unscheduled_uses = 0;
  };

  Program* program = nullptr;
  Pressure budget;
  Pressure at_entry;
  std::vector<Node> nodes;
  std::vector<TempState> temps;
  std::vector<Node> moving;
  uint32_t stamp = 0;
  uint32_t cycle = 0;

  void run(Program& of, Liveness& liveness, Pressure registers);

  [[nodiscard]] Pressure before(size_t position) const { return position == 0 ? at_entry : nodes[position - 1].after; }
  /// Whether the pressure may change by `extra`. Where it is above the budget already, it may not rise.
  [[nodiscard]] bool allows(const Pressure& pressure, const Pressure& extra) const {
    for (Bank bank : kBanks) {
      if (extra[bank] > 0 && pressure[bank] + extra[bank] > budget[bank]) return false;
    }
    return true;
  }
};

/// Moves each load up, with the few instructions that compute its address, so that its latency is hidden.
void hoist_loads(Schedule& schedule);
/// Fills the cycles in which an instruction waits for its operands with others from a short way ahead.
void interleave(Schedule& schedule);

}  // namespace kiln::amd
