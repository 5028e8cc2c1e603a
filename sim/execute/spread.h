// How undefined bits of an operation's sources spread to its result.
#pragma once

#include <cstdint>

namespace kiln::sim {

struct Spread {
  enum class Rule : uint8_t {
    Whole,   // Any makes the whole result undefined.
    Upward,  // The lowest one and all above it, as carries travel.
    Halves,  // Source 0 to the low half and source 1 to the high.
    Select,  // A move, or v_cndmask_b32: like Probe, but quicker where lanes are wholly defined or undefined.
    // The operation is tried with each source's undefined bits all clear and all set, and what varies is undefined.
    // That is exact for logic, shifts and selects: `x & 0` and the side that is not chosen do no harm.
    Probe,
    ProbeWhole,  // Likewise, but if anything varies then all is undefined.
  };

  Rule rule = Rule::Whole;
  uint8_t controls = 0;  // A bit for each source that is Whole regardless, such as a shift count.
};

inline constexpr Spread kSelect{Spread::Rule::Select};
inline constexpr Spread kUpward{Spread::Rule::Upward}, kHalves{Spread::Rule::Halves}, kBitwise{Spread::Rule::Probe};
constexpr Spread bitwise_but(uint8_t controls) { return {Spread::Rule::Probe, controls}; }

template <class Bits>
constexpr Bits lowest_bit_and_above(Bits bits) {
  return bits | (Bits{0} - bits);
}

}  // namespace kiln::sim
