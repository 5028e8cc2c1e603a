// Bit manipulation that the scalar and the vector unit share.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace kiln::sim {

constexpr uint64_t low_bits(uint64_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

// `width` is 1 to 64.
constexpr int64_t sign_extend(uint64_t value, unsigned width) {
  return static_cast<int64_t>(value << (64 - width)) >> (64 - width);
}

constexpr uint32_t reverse_bits(uint32_t value) {
  uint32_t mask = ~0u;
  for (unsigned distance = 16; distance > 0; distance /= 2) {
    mask ^= mask << distance;
    value = (value >> distance & mask) | (value & mask) << distance;
  }
  return value;
}

// All three give -1 where there is no such bit. The last two count from the top of `width` bits.
constexpr uint32_t find_lowest_one(uint64_t value) { return value == 0 ? ~0u : std::countr_zero(value); }
constexpr uint32_t find_highest_one(uint64_t value, unsigned width) {
  return value == 0 ? ~0u : std::countl_zero(value) - (64 - width);
}
constexpr uint32_t find_highest_unlike_sign(int64_t value, unsigned width) {
  return find_highest_one(static_cast<uint64_t>(value < 0 ? ~value : value), width);
}

// `value` is already sign-extended, so a field that reaches past its top is filled with the sign.
constexpr int64_t extract_signed(int64_t value, unsigned offset, unsigned width) {
  return width == 0 ? 0 : sign_extend(static_cast<uint64_t>(value >> offset), std::min(width, 64u));
}

// For the bits of a float or a double.
template <class Bits>
constexpr Bits flush_denormal(Bits bits, bool keep) {
  constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  constexpr auto kExponent = static_cast<Bits>(sizeof(Bits) == 4 ? 0x7f800000 : 0x7ff0000000000000);
  // Masks, not branches, so that the loop around it vectorises.
  const Bits dropped = ~kSign & (Bits{keep} - 1), is_denormal = Bits{0} - ((bits & kExponent) == 0);
  return bits & ~(dropped & is_denormal);
}

}  // namespace kiln::sim
