// Conversions that take a rounding mode, which those of the texture formats do not.
#include "sim/execute/half.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kiln::sim {
namespace {

constexpr uint32_t kSign = 0x8000, kInfinity = 0x7c00, kQuietNan = 0x7e00, kSmallestNormal = 0x400;

}  // namespace

uint32_t to_half(double value, Rounding rounding, bool keep_denormal) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const uint32_t sign = bits >> 48 & kSign;
  if (!std::isfinite(value)) return sign | (std::isnan(value) ? kQuietNan : kInfinity);
  if (value == 0) return sign;

  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
  const uint64_t significand = (bits & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52;
  const int dropped = std::min(42 + std::max(-14 - exponent, 0), 63);
  const uint64_t rest = significand & ((uint64_t{1} << dropped) - 1), tie = uint64_t{1} << (dropped - 1);
  // The leading one of a normal number adds the last 1 to its exponent.
  uint32_t magnitude =
      static_cast<uint32_t>(std::max(exponent + 14, 0) << 10) + static_cast<uint32_t>(significand >> dropped);

  const bool nearest = rounding == Rounding::NearestEven;
  const bool away = rounding == (sign ? Rounding::Down : Rounding::Up);
  magnitude += nearest ? rest > tie || (rest == tie && (magnitude & 1)) : away && rest != 0;
  magnitude = std::min(magnitude, nearest || away ? kInfinity : kInfinity - 1);
  return sign | (magnitude < kSmallestNormal && !keep_denormal ? 0 : magnitude);
}

}  // namespace kiln::sim
