// What an instruction touches besides its temporaries, which decides whether it may be removed or passed by another.
#pragma once

#include "isa/amd/machine/program.h"

namespace kiln::amd {

struct Effects {
  uint8_t shared = 0;     // Resources that others may use in the same way meanwhile.
  uint8_t exclusive = 0;  // Resources that it must have to itself.

  [[nodiscard]] bool conflicts(Effects other) const {
    return ((exclusive & (other.shared | other.exclusive)) | (shared & other.exclusive)) != 0;
  }
  void operator|=(Effects other) {
    shared |= other.shared;
    exclusive |= other.exclusive;
  }
};

Effects effects_of(const Program& program, const Instr& instr);

/// Whether the instruction can go if nothing reads its results.
bool is_removable(const Program& program, const Instr& instr);

}  // namespace kiln::amd
