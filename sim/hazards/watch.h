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
std::unique_ptr<HazardWatch> watch_scalar_reads();
std::unique_ptr<HazardWatch> watch_export_priority();

bool concerns_scattered_addresses(const Step& step);

struct WatchKind {
  Trait trait;  // That of the chips which need it.
  std::unique_ptr<HazardWatch> (*make)();
  bool (*concerns)(const Step&) = nullptr;  // Null if it must see every step.
};

inline constexpr WatchKind kWatchKinds[] = {
    {Trait::WaitStates, watch_wait_states},
    {Trait::ParameterLoadHazards, watch_dependencies},
    {Trait::Xnack, watch_replays},
    {Trait::ScatteredAddressesAfterExecHazard, watch_scattered_addresses, concerns_scattered_addresses},
    {Trait::ScalarReadHazard, watch_scalar_reads},
    {Trait::ExportPriorityErratum, watch_export_priority},
};

// Whether any watch of the chip needs to see the step.
inline bool is_watched(const Hardware& hardware, const Step& step) {
  for (const WatchKind& kind : kWatchKinds) {
    if (hardware.has(kind.trait) && (!kind.concerns || kind.concerns(step))) return true;
  }
  return false;
}

inline std::vector<std::unique_ptr<HazardWatch>> watch_hazards(const Hardware& hardware) {
  std::vector<std::unique_ptr<HazardWatch>> watches;
  for (const WatchKind& kind : kWatchKinds) {
    if (hardware.has(kind.trait)) watches.push_back(kind.make());
  }
  return watches;
}

}  // namespace kiln::sim
