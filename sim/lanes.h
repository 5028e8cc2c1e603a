// Values that know which of their bits are undefined, alone and for every lane of a wave.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace kiln::sim {

inline constexpr unsigned kMaxLanes = 64;
using LaneMask = uint64_t;

template <class Bits>
struct Tracked {
  Bits value = 0;
  Bits undefined = 0;  // Where a bit is set here, that of `value` means nothing.
};
using Word = Tracked<uint32_t>;
using WideWord = Tracked<uint64_t>;
inline constexpr Word kUndefinedWord = {0, ~0u};

constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }
constexpr LaneMask first_lanes(unsigned count) { return count >= kMaxLanes ? ~LaneMask{0} : lane_bit(count) - 1; }

// All lanes of the quads that have one in the mask.
constexpr LaneMask whole_quads(LaneMask mask) {
  return ((mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111111111111111) * 0xf;
}

template <class Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

// One VGPR. Nearly every lane is wholly defined or wholly undefined, which two masks say; only the others keep bits.
struct Row {
  alignas(32) std::array<uint32_t, kMaxLanes> values{};
  LaneMask undefined = ~LaneMask{0};  // Lanes with any undefined bit.
  LaneMask partly_defined = 0;        // Those of them for which `undefined_bits` holds.
  std::array<uint32_t, kMaxLanes> undefined_bits{};

  Word get(unsigned lane) const {
    return {values[lane], !(undefined >> lane & 1) ? 0 : partly_defined >> lane & 1 ? undefined_bits[lane] : ~0u};
  }
  void set(unsigned lane, Word word) {
    values[lane] = word.value;
    set_undefined_bits(lane, word.undefined);
  }
  void set_undefined_bits(unsigned lane, uint32_t bits) {
    undefined_bits[lane] = bits;
    undefined = (undefined & ~lane_bit(lane)) | LaneMask{bits != 0} << lane;
    partly_defined = (partly_defined & ~lane_bit(lane)) | LaneMask{bits != 0 && bits != ~0u} << lane;
  }
  // Makes these lanes wholly undefined and all others defined.
  void set_undefined_lanes(LaneMask lanes) {
    undefined = lanes;
    partly_defined = 0;
  }
  // The lanes in which any of these bits is undefined.
  LaneMask undefined_in(uint32_t bits) const {
    LaneMask lanes = undefined & ~partly_defined;
    for_each_lane(partly_defined,
                  [&](unsigned lane) { lanes |= LaneMask{(undefined_bits[lane] & bits) != 0} << lane; });
    return lanes;
  }
};

}  // namespace kiln::sim
