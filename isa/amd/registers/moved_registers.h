// RDNA4 has most of RDNA3's registers, but many at other addresses, and some fields in other registers. The project
// names each by RDNA3's place, and only what faces the chip goes through this table.
#pragma once

#include <span>

#include "isa/amd/registers/registers.h"

namespace kiln::reg {

/// Bits of the register at a byte address.
struct Place {
  uint32_t address = 0;
  Field bits = {0, 32};
  uint32_t stride = 4;  // To the same register of the next target or viewport.
};

/// A register with several rows keeps only the fields that they name.
struct MovedField {
  Place named, on_chip;
  uint32_t count = 1;
};

extern const std::span<const MovedField> kRdna4Moves;

}  // namespace kiln::reg
