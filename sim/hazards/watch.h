// Hazards that a chip leaves to the program, and that depend on the instructions that a wave has just executed.
#pragma once

#include <memory>

#include "sim/hardware.h"

namespace kiln::sim {

class Wave;
struct Step;

class HazardWatch {
 public:
  virtual ~HazardWatch() = default;
  // Before each instruction of one wave. Throws a Fault.
  virtual void observe(const Wave& wave, const Step& step) = 0;
};

std::unique_ptr<HazardWatch> watch_wait_states();
std::unique_ptr<HazardWatch> watch_dependencies();

inline std::unique_ptr<HazardWatch> watch_hazards(const Hardware& hardware) {
  if (hardware.has(Trait::WaitStates)) return watch_wait_states();
  return hardware.has(Trait::DependencyHazards) ? watch_dependencies() : nullptr;
}

}  // namespace kiln::sim
