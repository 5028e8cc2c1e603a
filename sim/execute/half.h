// 16-bit floats in the vector unit, which computes with them as doubles and rounds as MODE says.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "sim/wave.h"

namespace kiln::sim {

// Reads the low 16 bits. This and the next have no branches, so that loops over lanes vectorise.
inline float half_to_float(uint32_t bits, bool keep_denormal = true) {
  const uint32_t magnitude = bits & 0x7fff;
  const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224u << 23 : 112u << 23);
  const auto denormal = std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24f);
  return std::bit_cast<float>((bits & 0x8000) << 16 | (magnitude >= 0x400 ? normal : denormal & (0u - keep_denormal)));
}

inline uint32_t to_half_toward_zero(float value, bool keep_denormal) {
  constexpr int32_t kSmallestNormal = 113 << 23, kInfinity = 255 << 23;
  const auto bits = std::bit_cast<uint32_t>(value);
  const auto magnitude = static_cast<int32_t>(bits & 0x7fffffff);
  const auto denormal = static_cast<int32_t>(std::bit_cast<float>(std::min(magnitude, kSmallestNormal)) * 0x1p24f);
  const int32_t normal = std::min((magnitude >> 13) - (112 << 10), 0x7bff);
  const int32_t finite = magnitude >= kSmallestNormal ? normal : denormal & -int32_t{keep_denormal};
  return (bits >> 16 & 0x8000) | (magnitude < kInfinity ? finite : magnitude == kInfinity ? 0x7c00 : 0x7e00);
}

inline double from_half(uint32_t bits, bool keep_denormal = true) { return half_to_float(bits, keep_denormal); }
uint32_t to_half(double value, Rounding rounding, bool keep_denormal = true);

}  // namespace kiln::sim
