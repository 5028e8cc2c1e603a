// What the decoders of compressed blocks share. They follow the Khronos Data Format Specification.
#pragma once

#include <cstring>

#include "sim/format/format.h"

namespace kiln::sim {

/// Reads the fields of a block in order, from its lowest bit.
class BlockBits {
 public:
  BlockBits(const uint8_t* block, unsigned bytes) { std::memcpy(&rest_, block, bytes); }

  uint32_t take(unsigned count) {
    const auto field = uint32_t(rest_ & ((uint64_t{1} << count) - 1));
    rest_ >>= count;
    return field;
  }
  void skip(unsigned count) { rest_ >>= count; }

 private:
  __uint128_t rest_ = 0;
};

/// A channel of four to eight bits as one of eight, with its highest bits repeated below it.
constexpr uint32_t widen_to_byte(uint32_t value, unsigned bits) {
  return value << (8 - bits) | value >> (2 * bits - 8);
}

/// How a BC6H or BC7 block divides its texels into subsets, each with two endpoints of its own.
class BlockPartition {
 public:
  BlockPartition(unsigned subsets, unsigned number);

  unsigned subset_of(unsigned texel) const { return unsigned(subsets_[texel] - '0'); }
  /// Takes the indices of all 16 texels, and gives this one's as a weight of 0..64.
  int32_t take_weight(BlockBits& bits, unsigned index_bits, unsigned texel) const;

 private:
  const char* subsets_ = "0000000000000000";
  uint32_t anchors_ = 1;  // A bit for each texel whose index is stored without its highest bit.
};

constexpr int32_t interpolate_endpoints(int32_t first, int32_t second, int32_t weight) {
  return ((64 - weight) * first + weight * second + 32) >> 6;
}

/// Texels count along the rows. BC6H gives floats, and BC7 bytes.
Texel decode_bc6(const uint8_t* block, unsigned texel, bool is_signed);
Texel decode_bc7(const uint8_t* block, unsigned texel);

}  // namespace kiln::sim
