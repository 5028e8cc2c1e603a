// What keeps more waves of a shader from being resident, and what it would take to have more.
#pragma once

#include <string_view>
#include <vector>

#include "isa/amd/encoding/chip.h"
#include "isa/object/pipeline.h"

namespace kiln::cli::analyze {

struct Limit {
  std::string_view resource;  // "vgprs", "lds_bytes" or "pixel_inputs".
  unsigned used = 0;
  unsigned needed = 0;  // The most with which more waves fit.
};

struct VgprStep {
  unsigned vgprs = 0;  // The most with which so many waves fit.
  unsigned waves = 0;
};

/// Waves are counted for each SIMD.
struct Occupancy {
  unsigned waves = 0;
  std::vector<Limit> limits;  // All must be met for the next step. None if only another workgroup size could help.
  unsigned next_waves = 0;
  std::vector<VgprStep> vgpr_steps;  // With all else as it is.
};

Occupancy explain_occupancy(const enc::Chip& chip, const object::Executable& executable);

}  // namespace kiln::cli::analyze
