// RDNA4 has most of RDNA3's registers, but many at other addresses, and some fields in other registers. The project
// names each by RDNA3's place, and only what faces the chip goes through this table.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "isa/amd/registers/registers.h"
#include "isa/object/pipeline.h"

namespace kiln::reg {

/// Bits of the register at a byte address.
struct Place {
  uint32_t address = 0;
  Field bits = {0, 32};
  uint32_t stride = 4;  // To the same register of the next target or viewport.

  /// Which of `count` such registers lies at `wanted`.
  [[nodiscard]] constexpr std::optional<uint32_t> index_of(uint32_t wanted, uint32_t count) const {
    const uint32_t distance = wanted - address;
    if (distance >= count * stride || distance % stride != 0) return std::nullopt;
    return distance / stride;
  }
};

/// A register with several rows keeps only the fields that they name.
struct MovedField {
  Place named, on_chip;
  uint32_t count = 1;
};

extern const std::span<const MovedField> kRdna4Moves;

using RegisterValues = std::vector<object::RegisterValue>;

/// The values as the chip takes them, and so as a pipeline's file holds them. Fields of one register are joined.
RegisterValues to_chip_places(std::span<const MovedField> moves, const RegisterValues& named);
/// The way back, for code that reads a pipeline's registers by the names of registers.h.
RegisterValues to_named_places(std::span<const MovedField> moves, const RegisterValues& on_chip);

/// The address under which registers.h knows a chip's register: that of the first field that keeps its bits.
uint32_t named_address(std::span<const MovedField> moves, uint32_t on_chip);

}  // namespace kiln::reg
