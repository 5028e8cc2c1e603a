// What a shader asks of its float arithmetic.
#pragma once

#include <cstdint>

namespace kiln::ir {

/// Each member is a sum of the sizes 16, 32 and 64. At a size that neither of a pair has, the target chooses.
struct FloatMode {
  uint8_t keeps_denormals = 0;
  uint8_t flushes_denormals = 0;
  uint8_t rounds_to_even = 0;
  uint8_t rounds_to_zero = 0;

  [[nodiscard]] constexpr bool flushes(uint32_t bits) const { return (flushes_denormals & bits) != 0; }
  [[nodiscard]] constexpr bool truncates(uint32_t bits) const { return (rounds_to_zero & bits) != 0; }
  /// Whether the host's default arithmetic gives results that the mode allows.
  [[nodiscard]] constexpr bool is_plain() const { return (flushes_denormals | rounds_to_zero) == 0; }
};

}  // namespace kiln::ir
