// What the instructions that make an integer tell about it. The search is short, so it keeps no state, and can be asked
// about a function that is still being built.
//
//   a = and x, 0x70; b = iadd a, 4        b is at most 0x74, and has no bit outside 0x74.
#pragma once

#include <cstdint>

#include "ir/function.h"

namespace kiln::opt {

struct KnownBits {
  uint64_t ones = 0;  // The bits that may be set.
  uint64_t most = 0;  // An unsigned upper bound, which is never above `ones`.
};

/// How many instructions a search may visit.
enum class Effort : uint8_t {
  Quick = 10,     // For rewrite rules, which ask about every mask and shift.
  Thorough = 40,  // Before a multiplication or a division, where the answer saves several cycles.
};

/// A target's operation without operands is bounded by its field `width`, if it has one that is not 0.
KnownBits known_bits(const ir::Function& function, ir::Value value, Effort effort = Effort::Quick);

inline uint64_t possible_ones(const ir::Function& function, ir::Value value) {
  return known_bits(function, value).ones;
}

/// How many bits hold a word as a signed number, the sign included.
uint32_t signed_width(const ir::Function& function, ir::Value word);

}  // namespace kiln::opt
