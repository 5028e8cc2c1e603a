// BC7: eight modes, each of which shares out 128 bits among subsets, endpoints and indices in its own way.
#include <bit>
#include <utility>

#include "sim/format/block_bits.h"

namespace kiln::sim {
namespace {

/// The widths of a mode's fields, in the order in which they are stored.
struct Bc7Mode {
  uint8_t subsets;
  uint8_t partition, rotation, index_choice;
  uint8_t color, alpha;
  uint8_t endpoint_low_bit, subset_low_bit;  // A bit below all channels, for each endpoint or for each pair.
  uint8_t index, second_index;
};

constexpr Bc7Mode kBc7Modes[] = {
    {3, 4, 0, 0, 4, 0, 1, 0, 3, 0}, {2, 6, 0, 0, 6, 0, 0, 1, 3, 0}, {3, 6, 0, 0, 5, 0, 0, 0, 2, 0},
    {2, 6, 0, 0, 7, 0, 1, 0, 2, 0}, {1, 0, 2, 1, 5, 6, 0, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 0, 2, 2},
    {1, 0, 0, 0, 7, 7, 1, 0, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 0, 2, 0},
};

std::array<Texel, 6> take_bc7_endpoints(BlockBits& bits, const Bc7Mode& mode) {
  const unsigned count = 2u * mode.subsets, low_width = mode.endpoint_low_bit + mode.subset_low_bit;
  const std::array<unsigned, 4> widths = {mode.color, mode.color, mode.color, mode.alpha};
  std::array<Texel, 6> endpoints = {};
  for (unsigned channel = 0; channel < 4; ++channel)
    for (unsigned i = 0; i < count; ++i) endpoints[i][channel] = bits.take(widths[channel]);
  uint32_t low_bit = 0;
  for (unsigned i = 0; i < count; ++i) {
    if (mode.endpoint_low_bit || i % 2 == 0) low_bit = bits.take(low_width);
    for (unsigned channel = 0; channel < 4; ++channel) {
      uint32_t& value = endpoints[i][channel];
      value = widths[channel] ? widen_to_byte(value << low_width | low_bit, widths[channel] + low_width) : 255;
    }
  }
  return endpoints;
}

}  // namespace

Texel decode_bc7(const uint8_t* block, unsigned texel) {
  const unsigned number = std::countr_zero(block[0]);
  if (number >= std::size(kBc7Modes)) return {};
  const Bc7Mode& mode = kBc7Modes[number];
  BlockBits bits(block, 16);
  bits.skip(number + 1);
  const BlockPartition partition(mode.subsets, bits.take(mode.partition));
  const uint32_t rotation = bits.take(mode.rotation);
  const bool swaps_indices = bits.take(mode.index_choice);
  const std::array<Texel, 6> endpoints = take_bc7_endpoints(bits, mode);
  int32_t color_weight = partition.take_weight(bits, mode.index, texel);
  int32_t alpha_weight = mode.second_index ? partition.take_weight(bits, mode.second_index, texel) : color_weight;
  if (swaps_indices) std::swap(color_weight, alpha_weight);

  const unsigned first = 2 * partition.subset_of(texel);
  Texel result;
  for (unsigned channel = 0; channel < 4; ++channel)
    result[channel] = interpolate_endpoints(int32_t(endpoints[first][channel]), int32_t(endpoints[first + 1][channel]),
                                            channel == 3 ? alpha_weight : color_weight);
  if (rotation != 0) std::swap(result[3], result[rotation - 1]);
  return result;
}

}  // namespace kiln::sim
