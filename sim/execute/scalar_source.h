// Reading the operands that are not VGPRs.
#pragma once

#include "sim/wave.h"

namespace kiln::sim {

// Whether any bit is set; undefined only if the defined bits do not settle it.
constexpr Word any_bit(WideWord word) {
  return {word.value != 0, word.undefined != 0 && (word.value & ~word.undefined) == 0};
}

// SCC, VCCZ or EXECZ.
inline Word read_flag(const Wave& wave, unsigned code) {
  if (code == enc::code::kScc) return wave.scc;
  const Word any = any_bit(wave.read_mask(code == enc::code::kVccz ? enc::kVcc : enc::kExec));
  return {any.value ^ 1, any.undefined};
}

// Such an operand, resolved once. It is read as a constant joined with two registers, and whichever of the three it
// does not need is 0 or the null register.
class ScalarSource {
 public:
  ScalarSource() = default;
  explicit ScalarSource(uint64_t constant) : constant_(constant) {}
  ScalarSource(enc::Operand operand, enc::OperandShape shape) {
    if (operand.is_scalar_register()) {
      low_ = operand.code;
      if (shape.dwords == 2 && operand != enc::kNull) high_ = operand.code + 1;
    } else if (operand.is_constant()) {
      constant_ = enc::constant_value(operand, shape.type);
    } else if (!operand.is_none()) {
      flag_ = operand.code;
    }
  }

  bool is_flag() const { return flag_ != 0; }
  // Zero-extended.
  WideWord read(const Wave& wave) const {
    if (is_flag()) [[unlikely]]
      return join(read_flag(wave, flag_));
    const WideWord registers = join(wave.scalars[low_], wave.scalars[high_]);
    return {registers.value | constant_, registers.undefined};
  }
  // Of a source that has one dword and is no flag.
  Word read_dword(const Wave& wave) const {
    return {wave.scalars[low_].value | static_cast<uint32_t>(constant_), wave.scalars[low_].undefined};
  }

 private:
  uint64_t constant_ = 0;
  uint16_t low_ = enc::code::kNull, high_ = enc::code::kNull, flag_ = 0;
};

inline WideWord read_scalar(const Wave& wave, enc::Operand operand, enc::OperandShape shape = {.dwords = 1}) {
  return ScalarSource(operand, shape).read(wave);
}

}  // namespace kiln::sim
