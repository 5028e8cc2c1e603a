// Foretells what fewer waves, with more VGPRs each, would gain. Trying every occupancy would take too long.
//
// A region that is short of VGPRs takes its loads in rounds, each as large as the spare registers allow, and stalls
// once a round. So its stalls fall in inverse proportion to those registers, down to what its dependences alone cause.
#pragma once

#include <vector>

#include "isa/amd/machine/limits.h"
#include "isa/amd/schedule/regions.h"

namespace kiln::amd::schedule {

/// Cycles here are weighted by how often their block runs.
struct ShortRegion {
  Region region;
  uint32_t start;  // The cycle, which is not weighted.
  uint64_t weight;
  uint64_t cycles;
  uint64_t avoidable;   // With any number of registers.
  uint64_t round_trip;  // Of its slowest kind of load.
  int32_t round_vgprs;  // Those that loads in flight can take.
};

/// The program at one occupancy.
struct Pace {
  VgprSteps::Step step;
  uint64_t cycles;

  /// Whether its cycles make up for having fewer waves than the other. `worth` is ScheduleOptions::wave_worth.
  [[nodiscard]] bool beats(const Pace& other, uint32_t worth) const {
    const uint64_t kept = uint64_t{100} * step.waves;
    return cycles * (kept + uint64_t{worth} * (other.step.waves - step.waves)) < other.cycles * kept;
  }
};

/// The step that is likely to be best, which may be the present one. No other has under `fewest_waves`.
VgprSteps::Step forecast(const VgprSteps& steps, const Pace& now, std::span<const ShortRegion> regions, uint32_t worth,
                         uint32_t fewest_waves);

}  // namespace kiln::amd::schedule
