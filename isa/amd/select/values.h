// The operands that stand for IR values.
//
// A value is a row of words, each a temporary or a constant of its own, so vectors and 64-bit numbers are built and
// taken apart without any instruction. Descriptors and pointers are wanted as one tuple of SGPRs instead. A value may
// be bound in either form or in both, and a pseudo-instruction makes the missing one where it is asked for.
#pragma once

#include <vector>

#include "ir/function.h"
#include "isa/amd/select/builder.h"

namespace kiln::amd {

class ValueMap {
 public:
  ValueMap(const ir::Function& function, MachineBuilder& code);

  void bind(ir::Value value, Words words);
  void bind(ir::Value value, Operand operand) { bind_word(value, 0, operand); }
  /// The words of one value must be bound in order, with no other value between them.
  void bind_word(ir::Value value, uint32_t n, Operand operand);
  void bind_tuple(ir::Value value, Operand whole) { bindings_[value].whole = whole; }
  void bind_as(ir::Value value, ir::Value equal) { bindings_[value] = bindings_[equal]; }
  [[nodiscard]] bool has_words(ir::Value value) const { return bindings_[value].first != 0; }

  /// Constants need no binding, and an undefined value reads as 0.
  Operand word(ir::Value value, uint32_t n = 0);
  /// The first word of operand n of an instruction.
  Operand arg(ir::Value user, uint32_t n) { return word(function_.arg(user, n)); }
  OperandList words_of(ir::Value value, uint32_t first = 0, uint32_t count = UINT32_MAX);
  Operand in_vgpr(ir::Value value) { return code_.in_bank(word(value), Bank::Vector); }
  /// The value must be uniform.
  Operand tuple(ir::Value value);

  [[nodiscard]] uint32_t word_count(ir::Value value) const {
    const ir::Type type = function_.type(value);
    return type.components * (type.bits == 64 ? 2 : 1);
  }

 private:
  struct Binding {
    uint32_t first = 0;  // In words_, whose first entry is unused, so that 0 can mean none.
    Operand whole;
  };

  const ir::Function& function_;
  MachineBuilder& code_;
  ir::PerValue<Binding> bindings_;
  std::vector<Operand> words_;
};

}  // namespace kiln::amd
