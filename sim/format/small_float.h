// Floats of 16, 11 and 10 bits. All have a 5-bit exponent; only the 16-bit one has a sign.
#pragma once

#include <cstdint>

namespace kiln::sim {

float decode_small_float(uint32_t encoded, unsigned bits);
/// Rounds to nearest even. The unsigned widths turn negative values into 0 and keep finite values finite.
uint32_t encode_small_float(float value, unsigned bits);

}  // namespace kiln::sim
