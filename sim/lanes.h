// Values that know which of their bits are undefined, alone and for every lane of a wave.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace kiln::sim {

inline constexpr unsigned kMaxLanes = 64;
using LaneMask = uint64_t;

// Loops over half a wave64, testing a mask against this table, are ones that the host compiler vectorises.
inline constexpr unsigned kLanesPerHalf = 32;
inline constexpr auto kHalfLaneBits = [] {
  std::array<uint32_t, kLanesPerHalf> bits{};
  for (unsigned lane = 0; lane < kLanesPerHalf; ++lane) bits[lane] = 1u << lane;
  return bits;
}();

template <class Bits>
struct Tracked {
  Bits value = 0;
  Bits undefined = 0;  // Where a bit is set here, that of `value` means nothing.
};
using Word = Tracked<uint32_t>;
using WideWord = Tracked<uint64_t>;
inline constexpr Word kUndefinedWord = {0, ~0u};

constexpr WideWord join(Word low, Word high = {}) {
  return {low.value | uint64_t{high.value} << 32, low.undefined | uint64_t{high.undefined} << 32};
}
constexpr Word dword_of(WideWord word, unsigned index) {
  return {static_cast<uint32_t>(word.value >> 32 * index), static_cast<uint32_t>(word.undefined >> 32 * index)};
}

// A byte or a half of a dword, or all of it.
struct BitField {
  uint8_t shift = 0;
  uint8_t width = 32;
  bool is_signed = false;

  constexpr uint32_t mask() const { return ~0u >> (32 - width) << shift; }
  constexpr uint32_t extract(uint32_t bits) const {
    const uint32_t sign = uint32_t{is_signed} << (width - 1);
    return (((bits & mask()) >> shift) ^ sign) - sign;
  }
  constexpr Word extract(Word word) const { return {extract(word.value), extract(word.undefined)}; }
  constexpr Word insert(Word into, Word field) const {
    return {(into.value & ~mask()) | (field.value << shift & mask()),
            (into.undefined & ~mask()) | (field.undefined << shift & mask())};
  }
};
constexpr BitField half_field(bool high) { return {static_cast<uint8_t>(high ? 16 : 0), 16}; }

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

template <class Value>
using Lanes = std::array<Value, kMaxLanes>;
using LaneValues = Lanes<uint32_t>;

// Where each lane of a memory instruction goes. No address has the top bit but the one that means out of bounds.
using LaneAddresses = Lanes<uint64_t>;
inline constexpr uint64_t kOutOfBounds = uint64_t{1} << 63;

// Visits the first lane of each half of a wave that has a lane in the mask, and that half's part of the mask.
template <class Visit>
[[gnu::always_inline]] inline void for_each_half(LaneMask lanes, Visit visit) {
  for (size_t first = 0; lanes != 0; first += kLanesPerHalf, lanes >>= kLanesPerHalf) {
    if (const auto half = static_cast<uint32_t>(lanes)) visit(first, half);
  }
}

// All lanes of the halves that have one in the mask.
constexpr LaneMask whole_halves(LaneMask mask) {
  constexpr LaneMask kLow = first_lanes(kLanesPerHalf);
  return (mask & kLow ? kLow : 0) | (mask & ~kLow ? ~kLow : 0);
}

// Stands before a loop in which no lane reads what another writes, so that it vectorises whatever pointers it uses.
#ifdef __clang__
#define KILN_INDEPENDENT_LANES
#else
#define KILN_INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

// Visits those lanes, which must be independent.
template <class Visit>
[[gnu::flatten]] void for_whole_halves(LaneMask lanes, Visit visit) {
  for_each_half(lanes, [&](size_t first, uint32_t) {
    KILN_INDEPENDENT_LANES
    for (size_t i = 0; i < kLanesPerHalf; ++i) visit(first + i);
  });
}

// The same for a test, and gives the lanes of the mask in which it holds.
template <class Test>
[[gnu::flatten]] LaneMask lanes_where(LaneMask lanes, Test test) {
  LaneMask mask = 0;
  for_each_half(lanes, [&](size_t first, uint32_t wanted) {
    uint32_t bits = 0;
    KILN_INDEPENDENT_LANES
    for (size_t i = 0; i < kLanesPerHalf; ++i) bits |= (0 - static_cast<uint32_t>(test(first + i))) & kHalfLaneBits[i];
    mask |= LaneMask{bits & wanted} << first;
  });
  return mask;
}

// Whether these lanes, of which there is at least one, have the same value.
inline bool lanes_agree(const uint32_t* values, LaneMask lanes) {
  // Mostly the first and the last lane settle it.
  const uint32_t first = values[std::countr_zero(lanes)];
  if (values[std::bit_width(lanes) - 1] != first) return false;
  return lanes_where(lanes, [&](size_t lane) { return values[lane] != first; }) == 0;
}

// As std::min and std::max, whose references keep a loop from vectorising.
template <class Value>
constexpr Value lesser(Value a, Value b) {
  return b < a ? b : a;
}
template <class Value>
constexpr Value greater(Value a, Value b) {
  return a < b ? b : a;
}

inline void copy_lanes(uint32_t* to, const uint32_t* from, LaneMask lanes) {
  for_each_half(lanes, [=](size_t first, uint32_t chosen) {
    if (chosen == ~0u) return void(std::memcpy(to + first, from + first, kLanesPerHalf * sizeof *to));
    KILN_INDEPENDENT_LANES
    for (size_t i = 0; i < kLanesPerHalf; ++i) {
      const uint32_t kept = chosen & kHalfLaneBits[i] ? 0 : ~0u;
      to[first + i] = (from[first + i] & ~kept) | (to[first + i] & kept);
    }
  });
}

template <unsigned kLanes = kMaxLanes>
void fill_lanes(LaneValues& values, uint32_t value) {
#pragma GCC unroll 64
  for (size_t lane = 0; lane < kLanes; ++lane) values[lane] = value;
}

// Gives each lane its bit of the mask.
template <unsigned kLanes = kMaxLanes>
void expand_mask(LaneMask mask, LaneValues& values) {
  for (size_t first = 0; first < kLanes; first += kLanesPerHalf) {
    const auto bits = static_cast<uint32_t>(mask >> first);
    KILN_INDEPENDENT_LANES
    for (size_t i = 0; i < kLanesPerHalf; ++i) values[first + i] = (bits & kHalfLaneBits[i]) != 0;
  }
}

// Those of the lanes whose partner is in the set. A partner beyond the wave is in none.
inline LaneMask lanes_with_partner_in(LaneMask set, const LaneValues& partners, LaneMask lanes) {
  const auto low = static_cast<uint32_t>(set), high = static_cast<uint32_t>(set >> kLanesPerHalf);
  return lanes_where(lanes, [&](size_t lane) {
    const uint32_t partner = partners[lane];
    return (partner & kLanesPerHalf ? high : low) >> partner % kLanesPerHalf & (partner < kMaxLanes);
  });
}

// One VGPR. Nearly every lane is wholly defined or wholly undefined, which two masks say; only the others keep bits.
struct Row {
  alignas(32) LaneValues values{};
  LaneMask undefined = ~LaneMask{0};  // Lanes with any undefined bit.
  LaneMask partly_defined = 0;        // Those of them for which `undefined_bits` holds.
  LaneValues undefined_bits{};

  Word get(unsigned lane) const {
    return {values[lane], !(undefined >> lane & 1) ? 0 : partly_defined >> lane & 1 ? undefined_bits[lane] : ~0u};
  }
  void set(unsigned lane, Word word) {
    values[lane] = word.value;
    if (word.undefined != 0 || (undefined >> lane & 1)) set_undefined_bits(lane, word.undefined);
  }
  void set_undefined_bits(unsigned lane, uint32_t bits) {
    undefined_bits[lane] = bits;
    undefined = (undefined & ~lane_bit(lane)) | LaneMask{bits != 0} << lane;
    partly_defined = (partly_defined & ~lane_bit(lane)) | LaneMask{bits != 0 && bits != ~0u} << lane;
  }
  // The undefined bits of these lanes, all at once, and the same for setting them. Other lanes become defined.
  LaneValues list_undefined_bits(LaneMask lanes) const {
    LaneValues bits;
    expand_mask(undefined, bits);
    for (uint32_t& lane : bits) lane = 0 - lane;
    copy_lanes(bits.data(), undefined_bits.data(), partly_defined & lanes);
    return bits;
  }
  template <class BitsOf>
  void set_undefined_bits_by(LaneMask lanes, BitsOf bits_of) {
    undefined = lanes_where(lanes, [&](size_t lane) { return (undefined_bits[lane] = bits_of(lane)) != 0; });
    partly_defined = lanes_where(undefined, [&](size_t lane) { return undefined_bits[lane] != ~0u; });
  }
  // Makes these lanes wholly undefined and all others defined.
  void set_undefined_lanes(LaneMask lanes) {
    undefined = lanes;
    partly_defined = 0;
  }
  void define(LaneMask lanes) {
    undefined &= ~lanes;
    partly_defined &= ~lanes;
  }
  void take_lanes(const Row& from, LaneMask lanes) {
    copy_lanes(values.data(), from.values.data(), lanes);
    undefined = (undefined & ~lanes) | (from.undefined & lanes);
    partly_defined = (partly_defined & ~lanes) | (from.partly_defined & lanes);
    copy_lanes(undefined_bits.data(), from.undefined_bits.data(), from.partly_defined & lanes);
  }
  // Gives these lanes the word. The others hold nothing of use afterwards.
  void fill(Word word, LaneMask lanes) {
    fill_lanes(values, word.value);
    set_undefined_lanes(word.undefined ? lanes : 0);
    if (word.undefined == 0 || word.undefined == ~0u) return;
    partly_defined = lanes;
    undefined_bits.fill(word.undefined);
  }
  // Gives each of the `present` lanes what its partner has in another row, and all others 0.
  void shuffle(const Row& from, const LaneValues& partners, LaneMask present) {
    fill({}, present);
    if (from.partly_defined) return for_each_lane(present, [&](unsigned lane) { set(lane, from.get(partners[lane])); });
    LaneValues moved;
    for_whole_halves(present, [&](size_t lane) { moved[lane] = from.values[partners[lane] % kMaxLanes]; });
    copy_lanes(values.data(), moved.data(), present);
    if (from.undefined) undefined = lanes_with_partner_in(from.undefined, partners, present);
  }
  // The lanes in which any of these bits is undefined.
  LaneMask undefined_in(uint32_t bits) const {
    const auto has_any = [&](size_t lane) { return (undefined_bits[lane] & bits) != 0; };
    return (undefined & ~partly_defined) | lanes_where(partly_defined, has_any);
  }
};

}  // namespace kiln::sim
