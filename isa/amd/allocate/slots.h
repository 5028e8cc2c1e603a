// Gives a slot to each value that the walk has evicted. Values whose lifetimes do not overlap share one.
#pragma once

#include <vector>

#include "isa/amd/allocate/register_file.h"
#include "isa/amd/machine/liveness.h"

namespace kiln::amd {

class SpillSlots {
 public:
  /// Counts the slots in Program::use. Throws if a lane's scratch cannot hold them.
  SpillSlots(Program& program, const Liveness& liveness, const RegisterFile& file);

  [[nodiscard]] Location of(uint32_t temp) const {
    return static_cast<Location>(kFirstSlot + (slots_.empty() ? 0 : slots_[temp]));
  }

 private:
  std::vector<uint32_t> slots_;  // For each temporary, unless none is spilled.
};

}  // namespace kiln::amd
