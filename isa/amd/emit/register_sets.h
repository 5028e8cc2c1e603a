// Sets of registers, for the passes that follow hazards through flat code.
#pragma once

#include <bitset>
#include <span>
#include <utility>

#include "isa/amd/machine/program.h"

namespace kiln::amd {

using ScalarSet = std::bitset<enc::code::kZero>;
using VectorSet = std::bitset<256>;

template <typename Set>
Set registers_of(std::span<const Operand> operands, Location first) {
  Set set;
  for (const Operand& operand : operands) {
    const uint32_t at = operand.location - first;
    for (uint32_t word = 0; at < set.size() && word < operand.size; ++word) set[at + word] = true;
  }
  return set;
}
inline ScalarSet scalars_of(std::span<const Operand> operands) { return registers_of<ScalarSet>(operands, 0); }
inline VectorSet vectors_of(std::span<const Operand> operands) {
  return registers_of<VectorSet>(operands, enc::code::kFirstVgpr);
}

inline ScalarSet vcc_pair() { return ScalarSet(3) << enc::code::kVccLo; }

/// Returns whether that added anything.
template <typename Set>
bool add_all(Set& set, const Set& more) {
  return std::exchange(set, set | more) != (set | more);
}

}  // namespace kiln::amd
