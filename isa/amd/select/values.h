// The operands that stand for IR values.
//
// A value is a row of words, each a temporary or a constant of its own, so vectors and 64-bit numbers are built and
// taken apart without any instruction. Descriptors and pointers are wanted as one tuple of SGPRs instead. A value may
// be bound in either form or in both, and a pseudo-instruction makes the missing one where it is asked for.
#pragma once

#include "ir/function.h"
#include "isa/amd/select/builder.h"

namespace kiln::amd {

class ValueMap {
 public:
  ValueMap(const ir::Function& function, MachineBuilder& code);

  [[gnu::always_inline]] void bind(ir::Value value, Words words) {
    bindings_[value].first = static_cast<uint32_t>(words_.size());
    for (const Operand& word : words) words_.push_back(word).continues = false;
  }
  void bind(ir::Value value, Operand operand) { bind_word(value, 0, operand); }
  /// The words of one value must be bound in order, with no other value between them.
  void bind_word(ir::Value value, uint32_t n, Operand operand);
  void bind_tuple(ir::Value value, Operand whole) {
    bindings_[value].whole = static_cast<uint32_t>(tuples_.size());
    tuples_.push_back(whole);
  }
  void bind_as(ir::Value value, ir::Value equal) { bindings_[value] = bindings_[equal]; }
  [[nodiscard]] bool has_words(ir::Value value) const { return bindings_[value].first != 0; }

  /// Constants need no binding, and an undefined value reads as 0.
  [[gnu::always_inline]] Operand word(ir::Value value, uint32_t n = 0) {
    return has_words(value) ? words_[bindings_[value].first + n] : make_word(value, n);
  }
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
  /// The first entry of both lists is unused, so that 0 can mean none.
  struct Binding {
    uint32_t first = 0;  // In words_.
    uint32_t whole = 0;  // In tuples_.
  };

  Operand make_word(ir::Value value, uint32_t n);

  const ir::Function& function_;
  MachineBuilder& code_;
  ir::PerValue<Binding> bindings_;
  Buffer<Operand> words_;
  Buffer<Operand> tuples_;
};

}  // namespace kiln::amd
