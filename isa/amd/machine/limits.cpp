#include "isa/amd/machine/limits.h"

#include <algorithm>

namespace kiln::amd {
namespace {

/// Tuples must be aligned, so SGPRs cannot all be filled.
constexpr int32_t kSgprSlack = 14;
/// Kept free for the allocator where it may have to spill: one for moves, and those whose lanes hold SGPRs.
constexpr int32_t kVgprSlack = 4;
/// A shader that would fill its VGPRs to the last gives up a wave for room in which to hide latency. On real shaders
/// each register of this costs 0.4% of occupancy and saves 0.2% of latency.
constexpr int32_t kSchedulingRoom = 2;

}  // namespace

Limits choose_limits(const enc::Chip& chip, enc::ResourceUse use, const LimitOptions& options, Pressure needed) {
  const auto capped = [](uint32_t limit, uint32_t wish) {
    return static_cast<int32_t>(wish == 0 ? limit : std::min(limit, wish));
  };
  Limits limits{.force_spill = options.force_spill};
  limits.most[Bank::Scalar] = capped(chip.max_sgprs, options.max_sgprs);
  limits.budget[Bank::Scalar] = limits.most[Bank::Scalar] - kSgprSlack;
  const auto vgprs_for = [&](uint32_t waves) {
    return enc::max_vgprs_for_waves(chip, use.wave_size, waves, use.shared_vgprs);
  };
  // All waves of a workgroup must be resident at once.
  const int32_t most = capped(vgprs_for(enc::min_waves_per_simd(chip, use)), options.max_vgprs);
  use.vgprs = std::clamp(needed[Bank::Vector] + kSchedulingRoom, 1, most);
  const auto at_same_occupancy = static_cast<int32_t>(vgprs_for(std::max(enc::occupancy(chip, use), 1U)));
  limits.most[Bank::Vector] = most;
  limits.budget[Bank::Vector] = std::min(at_same_occupancy, most - kVgprSlack);
  return limits;
}

}  // namespace kiln::amd
