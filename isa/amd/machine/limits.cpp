#include "isa/amd/machine/limits.h"

#include <algorithm>

namespace kiln::amd {
namespace {

/// Tuples must be aligned, so SGPRs cannot all be filled.
constexpr int32_t kSgprSlack = 14;
/// Kept free for the allocator where it may have to spill: one for moves, and those whose lanes hold SGPRs.
constexpr int32_t kVgprSlack = 4;

}  // namespace

Limits choose_limits(const enc::Chip& chip, const enc::ResourceUse& use, const LimitOptions& options) {
  const auto capped = [](uint32_t limit, uint32_t wish) {
    return static_cast<int32_t>(wish == 0 ? limit : std::min(limit, wish));
  };
  Limits limits{.force_spill = options.force_spill};
  limits.most[Bank::Scalar] = capped(chip.max_sgprs, options.max_sgprs);
  limits.budget[Bank::Scalar] = limits.most[Bank::Scalar] - kSgprSlack;
  // All waves of a workgroup must be resident at once.
  const uint32_t waves = enc::min_waves_per_simd(chip, use);
  limits.most[Bank::Vector] =
      capped(enc::max_vgprs_for_waves(chip, use.wave_size, waves, use.shared_vgprs), options.max_vgprs);
  return limits;
}

VgprSteps::VgprSteps(const Program& program, const enc::ResourceUse& use, const Limits& limits, int32_t fixed)
    : chip_(*program.chip),
      use_(use),
      reserved_(static_cast<int32_t>(program.reserved_vgprs())),
      last_(limits.most[Bank::Vector] - kVgprSlack - reserved_),
      fixed_(fixed) {}

uint32_t VgprSteps::waves_by_registers(int32_t vgprs) const {
  const auto all = static_cast<uint32_t>(std::clamp<int32_t>(vgprs + reserved_, 1, chip_.max_vgprs));
  return std::max(enc::occupancy(chip_, {.wave_size = use_.wave_size, .vgprs = all, .shared_vgprs = use_.shared_vgprs}),
                  1U);
}

VgprSteps::Step VgprSteps::holding(int32_t vgprs) const {
  if (fixed_ != 0) return {fixed_, 1};
  const uint32_t waves = waves_by_registers(std::min(vgprs, last_));
  enc::ResourceUse use = use_;
  use.vgprs = enc::max_vgprs_for_waves(chip_, use.wave_size, waves, use.shared_vgprs);
  return {std::min(static_cast<int32_t>(use.vgprs) - reserved_, last_), waves + enc::occupancy(chip_, use)};
}

int32_t VgprSteps::below(int32_t vgprs) const {
  const int32_t holding_all = holding(vgprs).vgprs;
  if (fixed_ != 0 || holding_all < vgprs) return holding_all;
  const uint32_t waves = std::min<uint32_t>(waves_by_registers(vgprs) + 1, chip_.max_waves_per_simd);
  return static_cast<int32_t>(enc::max_vgprs_for_waves(chip_, use_.wave_size, waves, use_.shared_vgprs)) - reserved_;
}

}  // namespace kiln::amd
