// 16-bit floats in the vector unit, which computes with them as doubles and rounds as MODE says.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "sim/wave.h"

namespace kiln::sim {

// Reads the low 16 bits. None of these branches, so that loops over lanes vectorise.
inline float half_to_float(uint32_t bits, bool keep_denormal = true) {
  const auto magnitude = static_cast<int32_t>(bits & 0x7fff);
  const int32_t normal = (magnitude << 13) + (112 << 23) + (-int32_t{magnitude >= 0x7c00} & 112 << 23);
  const int32_t denormal = std::bit_cast<int32_t>(static_cast<float>(magnitude) * 0x1p-24f) & -int32_t{keep_denormal};
  const int32_t is_normal = -int32_t{magnitude >= 0x400};
  return std::bit_cast<float>((bits & 0x8000) << 16 |
                              static_cast<uint32_t>((normal & is_normal) | (denormal & ~is_normal)));
}

inline uint32_t to_half(float value, Rounding rounding, bool keep_denormal = true) {
  constexpr int32_t kInfinity = 0x7c00, kQuietNan = 0x7e00, kSmallestNormal = 0x400;
  const auto bits = std::bit_cast<uint32_t>(value);
  const auto exponent = static_cast<int32_t>(bits >> 23 & 0xff), fraction = static_cast<int32_t>(bits & 0x7fffff);
  const auto is_negative = static_cast<int32_t>(bits >> 31);
  const int32_t nearest = rounding == Rounding::NearestEven;
  const int32_t away = static_cast<int32_t>(rounding) == static_cast<int32_t>(Rounding::Up) + is_negative;

  const int32_t significand = fraction | (exponent != 0) << 23;
  const int32_t dropped = lesser(greater(126 - exponent, 13), 25), all_dropped = (1 << dropped) - 1;
  const int32_t bias = (-nearest & (all_dropped / 2 + (significand >> dropped & 1))) | (-away & all_dropped);
  // The leading one of a normal number adds the last 1 to its exponent.
  const int32_t rounded = (greater(exponent - 113, 0) << 10) + ((significand + bias) >> dropped);
  const int32_t finite = lesser(rounded, kInfinity - 1 + (nearest | away));
  const int32_t kept = finite & (-int32_t{keep_denormal} | -int32_t{finite >= kSmallestNormal});
  return static_cast<uint32_t>(is_negative << 15 | (exponent != 0xff ? kept : fraction != 0 ? kQuietNan : kInfinity));
}

// By way of the float next to it whose last bit is set, which rounds to 16 bits as the double would.
inline uint32_t to_half(double value, Rounding rounding, bool keep_denormal = true) {
  const auto near = static_cast<float>(value);
  const auto excess = static_cast<float>((std::abs(double{near}) - std::abs(value)) * 0x1p1000);
  const uint32_t odd = (std::bit_cast<uint32_t>(near) - (excess > 0)) | (std::abs(excess) > 0);
  return to_half(std::bit_cast<float>(odd), rounding, keep_denormal);
}

inline double from_half(uint32_t bits, bool keep_denormal = true) { return half_to_float(bits, keep_denormal); }

}  // namespace kiln::sim
