// 16-bit floats in the vector unit, which computes with them as doubles and rounds as MODE says.
#pragma once

#include <cstdint>

#include "sim/wave.h"

namespace kiln::sim {

double from_half(uint32_t bits, bool keep_denormal = true);
uint32_t to_half(double value, Rounding rounding, bool keep_denormal = true);

}  // namespace kiln::sim
