// What a memory instruction does with its data, which all address spaces spell alike in their mnemonics.
#pragma once

#include <cstdint>

#include "isa/encoding/opcode.h"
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

  // Between a piece in memory and the register that holds, or held, it.
  Word to_register(Word piece, Word old) const {
    const Word extended = BitField{0, static_cast<uint8_t>(8 * bytes), sign_extends}.extract(piece);
    return d16 ? half_field(high_half).insert(old, extended) : extended;
  }
  Word from_register(Word word) const {
    return BitField{half_field(high_half).shift, static_cast<uint8_t>(8 * bytes)}.extract(word);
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
