// What a memory instruction does with its data, which all address spaces spell alike in their mnemonics.
#pragma once

#include <cstdint>

#include "isa/amd/encoding/opcode.h"
#include "sim/wave.h"

namespace kiln::sim {

enum class Atomic : uint8_t {
  None,
  Swap,
  CompareSwap,
  Add,
  Subtract,
  ReverseSubtract,
  ClampedSubtract,
  MinSigned,
  MinUnsigned,
  MaxSigned,
  MaxUnsigned,
  And,
  Or,
  Xor,
  MaskOr,
  Increment,
  Decrement,
  FloatCompareSwap,
  FloatMin,
  FloatMax,
  FloatAdd,
};

struct Access {
  uint8_t bytes = 4;     // Of each piece: 1, 2, or 4 for one dword after another.
  uint8_t dwords = 1;    // In registers; for an atomic, the size of its operand.
  uint8_t channels = 0;  // Of a formatted access; else 0.
  bool sign_extends = false;
  bool d16 = false;
  bool high_half = false;
  Atomic atomic = Atomic::None;

  // From pieces that were loaded to what their register then holds.
  void to_register(Row& pieces, const Row& old, LaneMask lanes) const {
    for_each_lane(bytes < 4 ? lanes : 0, [&](unsigned lane) {
      const Word extended = BitField{0, static_cast<uint8_t>(8 * bytes), sign_extends}.extract(pieces.get(lane));
      pieces.set(lane, d16 ? half_field(high_half).insert(old.get(lane), extended) : extended);
    });
  }
  // The pieces that a register stores, in `spare` unless they are whole dwords.
  const Row& from_register(const Row& data, LaneMask lanes, Row& spare) const {
    if (bytes == 4) return data;
    const BitField field = {half_field(high_half).shift, static_cast<uint8_t>(8 * bytes)};
    for_each_lane(lanes, [&](unsigned lane) { spare.set(lane, field.extract(data.get(lane))); });
    return spare;
  }
};

Access describe_access(const enc::OpcodeInfo& op);

constexpr bool takes_two_operands(Atomic atomic) {
  return atomic == Atomic::CompareSwap || atomic == Atomic::FloatCompareSwap || atomic == Atomic::MaskOr;
}

// What memory holds afterwards. `other` is what a compare-and-swap expects, or the bits that MaskOr clears.
uint64_t apply_atomic(Atomic atomic, unsigned dwords, uint64_t old, uint64_t data, uint64_t other, FloatMode mode);

// A value of one or two dwords in consecutive rows.
inline WideWord read_rows(const Row* rows, unsigned dwords, unsigned lane) {
  return join(rows[0].get(lane), dwords == 2 ? rows[1].get(lane) : Word{});
}

}  // namespace kiln::sim
