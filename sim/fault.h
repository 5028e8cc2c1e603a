// How the simulator stops.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace kiln::sim {

// A broken rule, or something that is not simulated. The message states the rule; where a wave was running, the
// instruction's address and text are put before it.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;

  uint64_t address = 0;     // Of that instruction.
  uint64_t loop_start = 0;  // Where a loop used up a budget: where it begins. The instruction is then its branch back.
};

}  // namespace kiln::sim
