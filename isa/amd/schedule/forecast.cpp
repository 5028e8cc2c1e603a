#include "isa/amd/schedule/forecast.h"

#include <algorithm>

namespace kiln::amd::schedule {
namespace {

/// A second pass over the regions is not worth less than one cycle in so many.
constexpr uint64_t kLeastGain = 50;

uint64_t cycles_saved(const ShortRegion& region, int32_t more_vgprs) {
  const uint64_t stalls = region.avoidable + region.round_trip;
  return std::min(region.avoidable, stalls * more_vgprs / (region.round_vgprs + more_vgprs));
}

}  // namespace

VgprSteps::Step forecast(const VgprSteps& steps, const Pace& now, std::span<const ShortRegion> regions, uint32_t worth,
                         uint32_t fewest_waves) {
  uint64_t avoidable = 0;
  for (const ShortRegion& region : regions) avoidable += region.avoidable;
  Pace best = now;
  for (VgprSteps::Step step = now.step; avoidable != 0;) {
    const VgprSteps::Step next = steps.holding(step.vgprs + 1);
    if (next.waves < fewest_waves) break;
    if (next.vgprs <= step.vgprs || !Pace{next, now.cycles - avoidable}.beats(best, worth)) break;
    step = next;
    uint64_t saved = 0;
    for (const ShortRegion& region : regions) saved += cycles_saved(region, step.vgprs - now.step.vgprs);
    const Pace pace{step, now.cycles - saved};
    if (saved * kLeastGain >= now.cycles && pace.beats(best, worth)) best = pace;
  }
  return best.step;
}

}  // namespace kiln::amd::schedule
