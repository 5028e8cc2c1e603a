// Picks the instruction for an arithmetic value, and lets it absorb what it can of its operands. Each choose*.cpp
// defines one group of its functions.
#pragma once

#include "isa/amd/select/plan.h"

namespace kiln::amd {

class Chooser {
 public:
  using Value = ir::Value;
  using Op = ir::Op;

  explicit Chooser(const Plan& plan) : plan_(plan), function_(*plan.function) {}
  [[nodiscard]] Choice choose_with_halves(Value value) const;
  [[nodiscard]] Choice for_half_of_word(Value word, bool high) const;
  void take_parts(Choice& choice) const;

 private:
  static Source number(uint32_t bits) { return {.constant = bits}; }
  [[nodiscard]] Value arg(Value value, uint32_t n) const { return function_.arg(value, n); }
  [[nodiscard]] uint32_t bits(Value value) const { return function_.type(value).bits; }
  [[nodiscard]] bool is_exact(Value value) const { return function_[value].is(ir::flag::kExact); }
  [[nodiscard]] uint32_t constant(Value value) const { return static_cast<uint32_t>(function_[value].imm); }
  [[nodiscard]] bool used_once(Value value) const { return plan_.facts[value].uses == 1; }
  /// An operation that its only user may do as part of its own instruction.
  [[nodiscard]] bool absorbs(Value value, Op op) const {
    return function_.op(value) == op && used_once(value) && !plan_.is_scalar(value);
  }

  // choose.cpp
  [[nodiscard]] Choice choose(Value value) const;
  [[nodiscard]] Choice on(Opcode opcode, std::span<const Value> operands) const;
  [[nodiscard]] Choice for_masks(Value value) const;
  [[nodiscard]] Choice for_scalar_unit(Value value) const;
  [[nodiscard]] Choice for_vector_unit(Value value) const;
  [[nodiscard]] Choice for_special_form(Value value) const;
  [[nodiscard]] Choice for_select(Value value) const;

  // choose_floats.cpp
  [[nodiscard]] Source modified(Value value) const;
  [[nodiscard]] Choice for_sign(Value value) const;
  [[nodiscard]] Choice unsigned_to_float(Value x) const;
  [[nodiscard]] bool is_fusable_product(Value addend) const;
  [[nodiscard]] Opcode multiply_add_opcode(Value value) const;
  [[nodiscard]] Choice multiply_add(Value sum) const;
  [[nodiscard]] Choice modifiable(Value value) const;
  [[nodiscard]] Choice clamp_result(Value value) const;
  [[nodiscard]] Choice scale_result(Value value) const;
  [[nodiscard]] Choice median(Value value) const;

  // choose_halves.cpp
  [[nodiscard]] Choice for_native(Value value) const;
  [[nodiscard]] Choice for_packed(Value value) const;
  [[nodiscard]] Choice into_half(Value value, Opcode opcode) const;
  [[nodiscard]] Choice half_by_half(Value word) const;
  [[nodiscard]] Choice integer_to_half(Value real) const;
  [[nodiscard]] Choice modifiable_or_clamped(Value value) const;
  [[nodiscard]] bool is_literal(const Source& source) const;
  [[nodiscard]] Choice mix(Choice choice, Opcode opcode) const;
  [[nodiscard]] bool selects_halves(const Choice& choice) const;
  void take_high_half(Source& source) const;
  [[nodiscard]] Choice pack_halves(Value value) const;

  // choose_parts.cpp
  [[nodiscard]] Source as_part(Value value) const;

  // choose_integers.cpp
  [[nodiscard]] Choice for_extension(Value value) const;
  [[nodiscard]] Choice integer_median(Value value) const;
  [[nodiscard]] uint32_t significant_bits(Value value, int depth = 5) const;
  [[nodiscard]] bool narrow_product(Value product) const;
  [[nodiscard]] Choice shift_and_add(Value product) const;
  [[nodiscard]] Choice dot_product(Value dot, Source addend) const;
  [[nodiscard]] Choice integer_sum(Value sum) const;
  [[nodiscard]] bool absorbs_scalar(Value inner, Op op, Value other) const;
  [[nodiscard]] Choice fuse(Value value) const;

  const Plan& plan_;
  const ir::Function& function_;
};

}  // namespace kiln::amd
