#include "sim/format/small_float.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kiln::sim {
namespace {

constexpr int kBias = 15;
constexpr uint32_t kSpecialExponent = 31;

unsigned mantissa_bits(unsigned bits) { return bits == 16 ? 10 : bits - 5; }

float power_of_two(int exponent) { return std::bit_cast<float>(uint32_t(exponent + 127) << 23); }

}  // namespace

float decode_small_float(uint32_t encoded, unsigned bits) {
  const unsigned width = mantissa_bits(bits);
  const uint32_t mantissa = encoded & ((1u << width) - 1);
  const uint32_t exponent = (encoded >> width) & 31;
  const uint32_t sign = bits == 16 ? (encoded & 0x8000) << 16 : 0;
  const auto denormal = std::bit_cast<uint32_t>(float(int32_t(mantissa)) * power_of_two(1 - kBias - int(width)));
  const uint32_t normal = (exponent == kSpecialExponent ? 255 : exponent + 127 - kBias) << 23 | mantissa
                                                                                                    << (23 - width);
  return std::bit_cast<float>(sign | (exponent == 0 ? denormal : normal));
}

uint32_t encode_small_float(float value, unsigned bits) {
  const unsigned width = mantissa_bits(bits);
  const uint32_t infinity = kSpecialExponent << width;
  const bool has_sign = bits == 16;
  const uint32_t sign = has_sign && std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | infinity | 1u << (width - 1);
  if (!has_sign && value < 0) return 0;
  if (std::isinf(value)) return sign | infinity;

  // The hidden bit of the rounded significand adds 1 to the exponent field, which also carries a round-up over.
  const int exponent = std::max(int(std::bit_cast<uint32_t>(value) >> 23 & 255) - 127, 1 - kBias);
  const auto significand = uint32_t(std::lrint(std::fabs(value) * power_of_two(int(width) - exponent)));
  const uint32_t magnitude = (uint32_t(exponent + kBias - 1) << width) + significand;
  return sign | std::min(magnitude, has_sign ? infinity : infinity - 1);
}

}  // namespace kiln::sim
