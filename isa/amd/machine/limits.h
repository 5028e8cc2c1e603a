// How many registers a program may use, and how many it should.
#pragma once

#include "isa/amd/encoding/chip.h"
#include "isa/amd/machine/program.h"

namespace kiln::amd {

struct Limits {
  Pressure most;    // Beyond this, values are spilled.
  Pressure budget;  // Up to this, more registers cost no occupancy.
  bool force_spill = false;
};

/// What the user allows; 0 leaves it to the chip.
struct LimitOptions {
  uint32_t max_sgprs = 0;
  uint32_t max_vgprs = 0;
  bool force_spill = false;
};

/// The budget of VGPRs is left for VgprSteps to tell.
Limits choose_limits(const enc::Chip& chip, const enc::ResourceUse& use, const LimitOptions& options);

/// Occupancy falls in steps as a program takes more VGPRs. Counts here leave out those that the allocator cannot use.
class VgprSteps {
 public:
  struct Step {
    int32_t vgprs;
    /// What the occupancy is worth: the waves that are resident, plus those that the VGPRs alone would allow, since
    /// registers that LDS keeps one shader from using serve others that run beside it.
    uint32_t waves;
  };

  /// With a `fixed` number of VGPRs that is not 0, that is the only step.
  VgprSteps(const Program& program, const enc::ResourceUse& use, const Limits& limits, int32_t fixed);

  /// The first step with room for so many, or else the last.
  [[nodiscard]] Step holding(int32_t vgprs) const;
  /// The VGPRs of the last step that has fewer than these, or else of the first.
  [[nodiscard]] int32_t below(int32_t vgprs) const;

 private:
  [[nodiscard]] uint32_t waves_by_registers(int32_t vgprs) const;

  const enc::Chip& chip_;
  enc::ResourceUse use_;
  int32_t reserved_;
  int32_t last_;
  int32_t fixed_;
};

}  // namespace kiln::amd
