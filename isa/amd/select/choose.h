// The choosers. Each takes an arithmetic value, and returns one instruction that computes it and absorbs what it can of
// its operands, or an empty choice if it sees none. They change nothing, so one may try another and drop the result.
#pragma once

#include <span>

#include "isa/amd/select/plan.h"

namespace kiln::amd {

/// What a chooser may ask about the function. Uses have been counted, and banks assigned.
struct LowView {
  const Plan& plan;
  const ir::Function& function;

  [[nodiscard]] ir::Op op(ir::Value value) const { return function.op(value); }
  [[nodiscard]] ir::Value arg(ir::Value value, uint32_t n) const { return function.arg(value, n); }
  [[nodiscard]] uint32_t bits(ir::Value value) const { return function.type(value).bits; }
  [[nodiscard]] uint32_t constant(ir::Value value) const { return static_cast<uint32_t>(function[value].imm); }
  [[nodiscard]] bool is_constant(ir::Value value) const { return function.is_constant(value); }
  [[nodiscard]] bool is_constant(ir::Value value, uint64_t bits) const { return function.is_constant(value, bits); }
  [[nodiscard]] bool is_exact(ir::Value value) const { return function[value].is(ir::flag::kExact); }
  [[nodiscard]] bool is_scalar(ir::Value value) const { return plan.is_scalar(value); }
  [[nodiscard]] bool used_once(ir::Value value) const { return plan.placement[value].uses == 1; }
  /// Whether the value is this operation, and its only user may do it as part of its own instruction.
  [[nodiscard]] bool absorbs(ir::Value value, ir::Op which) const {
    return op(value) == which && used_once(value) && !is_scalar(value);
  }
};

inline Source number(uint32_t bits) { return {.constant = bits}; }

/// The value with the negations and absolute values on top of it turned into modifiers.
[[gnu::always_inline]] inline Source modified(const LowView& low, ir::Value value) {
  Source source{value};
  for (;; source.value = low.arg(source.value, 0)) {
    const ir::Op op = low.op(source.value);
    if (op != ir::Op::FNeg && op != ir::Op::FAbs) return source;
    source.negated ^= op == ir::Op::FNeg && !source.absolute;
    source.absolute |= op == ir::Op::FAbs;
  }
}

// choose.cpp
/// The choice for any value, before halves and parts of words are looked at.
Choice choose(const LowView& low, ir::Value value);
/// The opcode on these operands, with modifiers where it reads floats.
Choice choice_on(const LowView& low, Opcode opcode, std::span<const ir::Value> operands);

// choose_floats.cpp
Choice modifiable(const LowView& low, ir::Value value);
Choice for_sign(const LowView& low, ir::Value value);
Choice unsigned_to_float(const LowView& low, ir::Value value);
Choice multiply_add(const LowView& low, ir::Value sum);
Choice clamp_result(const LowView& low, ir::Value value);
Choice scale_result(const LowView& low, ir::Value value);
Choice median(const LowView& low, ir::Value value);
/// Whether an `feq` or `fne` is a test of its first operand's bits, which the scalar unit can make.
bool is_decided_by_bits(const LowView& low, ir::Value comparison);

// choose_halves.cpp
Choice choose_with_halves(const LowView& low, ir::Value value);
Choice for_native(const LowView& low, ir::Value value);
Choice for_half_of_word(const LowView& low, ir::Value word, bool high);
Choice float_to_float(const LowView& low, ir::Value value);
Choice word_of_halves(const LowView& low, ir::Value value);

// choose_integers.cpp
/// How many of a word's low bits may be set.
uint32_t significant_bits(const LowView& low, ir::Value value);
Choice for_extension(const LowView& low, ir::Value value);
Choice integer_median(const LowView& low, ir::Value value);
Choice integer_product(const LowView& low, ir::Value product);
Choice high_product(const LowView& low, ir::Value product);
Choice count_of_bits(const LowView& low, ir::Value count, Source addend);
Choice integer_difference(const LowView& low, ir::Value difference);
Choice integer_sum(const LowView& low, ir::Value sum);
Choice dot_product(const LowView& low, ir::Value dot, Source addend);
Choice fuse(const LowView& low, ir::Value value);

// choose_bits.cpp
/// For an `and` or an `or` of words, on either unit.
Choice with_inverted_operand(const LowView& low, ir::Value value);
/// For an `or` on the vector unit.
Choice joined_words(const LowView& low, ir::Value value);

// choose_parts.cpp
Source as_part(const LowView& low, ir::Value value);
/// For a choice with one source or two.
void take_parts(const LowView& low, Choice& choice);

}  // namespace kiln::amd
