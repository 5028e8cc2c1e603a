// The chip's table knows how occupancy follows from resources. This only asks it, so it holds for any chip.
#include <array>

#include "isa/amd/inspect/inspect.h"

namespace kiln::amd {
namespace {

struct Resource {
  std::string_view name;
  unsigned enc::ResourceUse::*amount;
};

constexpr std::array kResources{Resource{"vgprs", &enc::ResourceUse::vgprs},
                                Resource{"lds_bytes", &enc::ResourceUse::lds_bytes},
                                Resource{"pixel_inputs", &enc::ResourceUse::pixel_inputs}};

std::vector<isa::RegisterStep> find_vgpr_steps(const enc::Chip& chip, enc::ResourceUse use) {
  std::vector<isa::RegisterStep> steps;
  for (use.vgprs = chip.max_vgprs; use.vgprs != 0; --use.vgprs) {
    const unsigned waves = enc::occupancy(chip, use);
    if (waves > (steps.empty() ? 0 : steps.back().waves)) steps.push_back({use.vgprs, waves});
  }
  return steps;
}

}  // namespace

isa::Occupancy explain_occupancy(const enc::Chip& chip, const object::Executable& executable) {
  const enc::ResourceUse use{.wave_size = executable.wave_size,
                             .vgprs = executable.vgprs,
                             .lds_bytes = executable.lds_bytes,
                             .workgroup_size = executable.trace.workgroup_lanes,
                             .pixel_inputs = executable.trace.pixel_inputs,
                             .wgp_mode = executable.trace.spans_compute_units};
  isa::Occupancy result{.waves = enc::occupancy(chip, use),
                        .most_waves = chip.max_waves_per_simd,
                        .register_steps = find_vgpr_steps(chip, use)};
  enc::ResourceUse least = use;
  for (const Resource& resource : kResources) least.*resource.amount = 0;
  if (enc::occupancy(chip, least) <= result.waves) return result;

  // Each resource is lowered, with the others out of the way, until one more wave fits.
  enc::ResourceUse next = use;
  for (const Resource& resource : kResources) {
    enc::ResourceUse trial = least;
    unsigned& amount = trial.*resource.amount;
    amount = use.*resource.amount;
    while (enc::occupancy(chip, trial) <= result.waves) --amount;
    if (amount != use.*resource.amount) result.shortages.push_back({resource.name, use.*resource.amount, amount});
    next.*resource.amount = amount;
  }
  result.next_waves = enc::occupancy(chip, next);
  return result;
}

}  // namespace kiln::amd
