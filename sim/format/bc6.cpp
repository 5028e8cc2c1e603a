// BC6H: endpoints are the bits of 16-bit floats, cut to the mode's precision and scattered over the block.
#include <algorithm>
#include <cstdlib>
#include <vector>

#include "sim/format/block_bits.h"

namespace kiln::sim {
namespace {

enum Bc6Value : uint8_t { R0, G0, B0, R1, G1, B1, R2, G2, B2, R3, G3, B3, kBc6Values };

/// Some bits of a value, in the order in which they are stored, which may run downwards.
struct Bc6Field {
  Bc6Value value;
  int first, last;
};

struct Bc6Mode {
  uint32_t number;
  std::vector<Bc6Field> fields;
};

// clang-format off
const Bc6Mode kBc6Modes[] = {
    {0, {{G2, 4, 4}, {B2, 4, 4}, {B3, 4, 4}, {R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 4}, {G3, 4, 4}, {G2, 0, 3},
         {G1, 0, 4}, {B3, 0, 0}, {G3, 0, 3}, {B1, 0, 4}, {B3, 1, 1}, {B2, 0, 3}, {R2, 0, 4}, {B3, 2, 2}, {R3, 0, 4},
         {B3, 3, 3}}},
    {1, {{G2, 5, 5}, {G3, 4, 4}, {G3, 5, 5}, {R0, 0, 6}, {B3, 0, 0}, {B3, 1, 1}, {B2, 4, 4}, {G0, 0, 6}, {B2, 5, 5},
         {B3, 2, 2}, {G2, 4, 4}, {B0, 0, 6}, {B3, 3, 3}, {B3, 5, 5}, {B3, 4, 4}, {R1, 0, 5}, {G2, 0, 3}, {G1, 0, 5},
         {G3, 0, 3}, {B1, 0, 5}, {B2, 0, 3}, {R2, 0, 5}, {R3, 0, 5}}},
    {2, {{R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 4}, {R0, 10, 10}, {G2, 0, 3}, {G1, 0, 3}, {G0, 10, 10},
         {B3, 0, 0}, {G3, 0, 3}, {B1, 0, 3}, {B0, 10, 10}, {B3, 1, 1}, {B2, 0, 3}, {R2, 0, 4}, {B3, 2, 2}, {R3, 0, 4},
         {B3, 3, 3}}},
    {6, {{R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 3}, {R0, 10, 10}, {G3, 4, 4}, {G2, 0, 3}, {G1, 0, 4},
         {G0, 10, 10}, {G3, 0, 3}, {B1, 0, 3}, {B0, 10, 10}, {B3, 1, 1}, {B2, 0, 3}, {R2, 0, 3}, {B3, 0, 0},
         {B3, 2, 2}, {R3, 0, 3}, {G2, 4, 4}, {B3, 3, 3}}},
    {10, {{R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 3}, {R0, 10, 10}, {B2, 4, 4}, {G2, 0, 3}, {G1, 0, 3},
         {G0, 10, 10}, {B3, 0, 0}, {G3, 0, 3}, {B1, 0, 4}, {B0, 10, 10}, {B2, 0, 3}, {R2, 0, 3}, {B3, 1, 1},
         {B3, 2, 2}, {R3, 0, 3}, {B3, 4, 4}, {B3, 3, 3}}},
    {14, {{R0, 0, 8}, {B2, 4, 4}, {G0, 0, 8}, {G2, 4, 4}, {B0, 0, 8}, {B3, 4, 4}, {R1, 0, 4}, {G3, 4, 4}, {G2, 0, 3},
         {G1, 0, 4}, {B3, 0, 0}, {G3, 0, 3}, {B1, 0, 4}, {B3, 1, 1}, {B2, 0, 3}, {R2, 0, 4}, {B3, 2, 2}, {R3, 0, 4},
         {B3, 3, 3}}},
    {18, {{R0, 0, 7}, {G3, 4, 4}, {B2, 4, 4}, {G0, 0, 7}, {B3, 2, 2}, {G2, 4, 4}, {B0, 0, 7}, {B3, 3, 3}, {B3, 4, 4},
         {R1, 0, 5}, {G2, 0, 3}, {G1, 0, 4}, {B3, 0, 0}, {G3, 0, 3}, {B1, 0, 4}, {B3, 1, 1}, {B2, 0, 3}, {R2, 0, 5},
         {R3, 0, 5}}},
    {22, {{R0, 0, 7}, {B3, 0, 0}, {B2, 4, 4}, {G0, 0, 7}, {G2, 5, 5}, {G2, 4, 4}, {B0, 0, 7}, {G3, 5, 5}, {B3, 4, 4},
         {R1, 0, 4}, {G3, 4, 4}, {G2, 0, 3}, {G1, 0, 5}, {G3, 0, 3}, {B1, 0, 4}, {B3, 1, 1}, {B2, 0, 3}, {R2, 0, 4},
         {B3, 2, 2}, {R3, 0, 4}, {B3, 3, 3}}},
    {26, {{R0, 0, 7}, {B3, 1, 1}, {B2, 4, 4}, {G0, 0, 7}, {B2, 5, 5}, {G2, 4, 4}, {B0, 0, 7}, {B3, 5, 5}, {B3, 4, 4},
         {R1, 0, 4}, {G3, 4, 4}, {G2, 0, 3}, {G1, 0, 4}, {B3, 0, 0}, {G3, 0, 3}, {B1, 0, 5}, {B2, 0, 3}, {R2, 0, 4},
         {B3, 2, 2}, {R3, 0, 4}, {B3, 3, 3}}},
    {30, {{R0, 0, 5}, {G3, 4, 4}, {B3, 0, 0}, {B3, 1, 1}, {B2, 4, 4}, {G0, 0, 5}, {G2, 5, 5}, {B2, 5, 5}, {B3, 2, 2},
         {G2, 4, 4}, {B0, 0, 5}, {G3, 5, 5}, {B3, 3, 3}, {B3, 5, 5}, {B3, 4, 4}, {R1, 0, 5}, {G2, 0, 3}, {G1, 0, 5},
         {G3, 0, 3}, {B1, 0, 5}, {B2, 0, 3}, {R2, 0, 5}, {R3, 0, 5}}},
    {3, {{R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 9}, {G1, 0, 9}, {B1, 0, 9}}},
    {7, {{R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 8}, {R0, 10, 10}, {G1, 0, 8}, {G0, 10, 10}, {B1, 0, 8},
         {B0, 10, 10}}},
    {11, {{R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 7}, {R0, 11, 10}, {G1, 0, 7}, {G0, 11, 10}, {B1, 0, 7},
         {B0, 11, 10}}},
    {15, {{R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 3}, {R0, 15, 10}, {G1, 0, 3}, {G0, 15, 10}, {B1, 0, 3},
         {B0, 15, 10}}},
};
// clang-format on

int32_t as_signed(int32_t value, int width) { return int32_t(uint32_t(value) << (32 - width)) >> (32 - width); }

/// Stretches a value of `width` bits over the range of 16.
int32_t unquantize(int32_t value, int width, bool is_signed) {
  const int magnitude_bits = width - is_signed;
  if (magnitude_bits >= 15 || value == 0) return value;
  const int32_t magnitude = std::abs(value);
  const bool is_largest = magnitude >= (1 << magnitude_bits) - 1;
  const int32_t stretched = is_largest ? 0xffff >> is_signed : ((magnitude << 15) + 0x4000) >> (width - 1);
  return value < 0 ? -stretched : stretched;
}

class Bc6Endpoints {
 public:
  Bc6Endpoints(BlockBits& bits, const Bc6Mode& mode) {
    for (const auto& [value, first, last] : mode.fields) {
      for (int i = 0; i <= std::abs(last - first); ++i)
        values_[value] |= int32_t(bits.take(1) << (first < last ? first + i : first - i));
      widths_[value] += std::abs(last - first) + 1;
    }
  }

  int32_t get(unsigned endpoint, unsigned channel, bool is_signed) const {
    const unsigned place = 3 * endpoint + channel;
    const int width = widths_[channel];
    int32_t value = values_[place];
    // An endpoint with fewer bits than the first is its difference from that.
    if (widths_[place] < width) value = (values_[channel] + as_signed(value, widths_[place])) & ((1 << width) - 1);
    return unquantize(is_signed ? as_signed(value, width) : value, width, is_signed);
  }

 private:
  std::array<int32_t, kBc6Values> values_ = {};
  std::array<int, kBc6Values> widths_ = {};
};

}  // namespace

Texel decode_bc6(const uint8_t* block, unsigned texel, bool is_signed) {
  constexpr uint32_t kHalfOne = 0x3c00;
  BlockBits bits(block, 16);
  const uint32_t number = bits.take(block[0] & 2 ? 5 : 2);
  Texel result = {0, 0, 0, decode_channel(NumericKind::Float, 16, kHalfOne)};
  const Bc6Mode* mode = std::ranges::find(kBc6Modes, number, &Bc6Mode::number);
  if (mode == std::end(kBc6Modes)) return result;

  const Bc6Endpoints endpoints(bits, *mode);
  const bool is_divided = number % 4 != 3;
  const BlockPartition partition(is_divided ? 2 : 1, bits.take(is_divided ? 5 : 0));
  const int32_t weight = partition.take_weight(bits, is_divided ? 3 : 4, texel);
  const unsigned first = 2 * partition.subset_of(texel);
  for (unsigned channel = 0; channel < 3; ++channel) {
    const int32_t value = interpolate_endpoints(endpoints.get(first, channel, is_signed),
                                                endpoints.get(first + 1, channel, is_signed), weight);
    // The scale makes the largest value the largest finite half.
    const uint32_t half = uint32_t(std::abs(value)) * 31 >> (is_signed ? 5 : 6) | (value < 0 ? 0x8000 : 0);
    result[channel] = decode_channel(NumericKind::Float, 16, half);
  }
  return result;
}

}  // namespace kiln::sim
