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
  // Before each instruction of one wave. Throws a Fault.
  virtual void observe(const Wave& wave, const Step& step) = 0;
};

std::unique_ptr<HazardWatch> watch_wait_states();
std::unique_ptr<HazardWatch> watch_dependencies();
std::unique_ptr<HazardWatch> watch_replays();
std::unique_ptr<HazardWatch> watch_scattered_addresses();

inline std::vector<std::unique_ptr<HazardWatch>> watch_hazards(const Hardware& hardware) {
  std::vector<std::unique_ptr<HazardWatch>> watches;
  if (hardware.has(Trait::WaitStates)) watches.push_back(watch_wait_states());
  if (hardware.has(Trait::DependencyHazards)) watches.push_back(watch_dependencies());
  if (hardware.has(Trait::Xnack)) watches.push_back(watch_replays());
  if (hardware.has(Trait::ScatteredAddressesAfterExecHazard)) watches.push_back(watch_scattered_addresses());
  return watches;
}

}  // namespace kiln::sim
