// Hazards that a chip leaves to the program, and that depend on the instructions that a wave has just executed.
#pragma once

#include <memory>
#include <vector>

#include "sim/hardware.h"

namespace kiln::sim {

class Wave;
struct Step;

class HazardWatch {
 public:
  virtual ~HazardWatch() = default;
  // Before its wave starts again.
  virtual void reset() = 0;
  // Before each instruction of one wave for which is_watched holds. Throws a Fault.
  virtual void observe(const Wave& wave, const Step& step) = 0;
};

std::unique_ptr<HazardWatch> watch_wait_states();
std::unique_ptr<HazardWatch> watch_dependencies();
std::unique_ptr<HazardWatch> watch_replays();
std::unique_ptr<HazardWatch> watch_scattered_addresses();

bool concerns_scattered_addresses(const Step& step);

// Whether any watch of the chip needs to see the step.
inline bool is_watched(const Hardware& hardware, const Step& step) {
  return hardware.has(Trait::WaitStates) || hardware.has(Trait::DependencyHazards) || hardware.has(Trait::Xnack) ||
         (hardware.has(Trait::ScatteredAddressesAfterExecHazard) && concerns_scattered_addresses(step));
}

inline std::vector<std::unique_ptr<HazardWatch>> watch_hazards(const Hardware& hardware) {
  std::vector<std::unique_ptr<HazardWatch>> watches;
  if (hardware.has(Trait::WaitStates)) watches.push_back(watch_wait_states());
  if (hardware.has(Trait::DependencyHazards)) watches.push_back(watch_dependencies());
  if (hardware.has(Trait::Xnack)) watches.push_back(watch_replays());
  if (hardware.has(Trait::ScatteredAddressesAfterExecHazard)) watches.push_back(watch_scattered_addresses());
  return watches;
}

}  // namespace kiln::sim
