// How the simulator stops.
#pragma once

#include <stdexcept>

namespace kiln::sim {

// A broken rule, or something that is not simulated. The message states the rule; where a wave was running, the
// instruction's address and text are put before it.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace kiln::sim
