// Which kind of instruction a value takes, and the forms for lane masks and the scalar unit.
#include "isa/amd/select/choose.h"

#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/scalar_floats.h"
#include "isa/amd/select/wide_scalars.h"

namespace kiln::amd {
namespace {

using namespace ir;
using enum Opcode;

Choice for_masks(const LowView& low, Value value) {
  const Op op = low.op(value);
  const auto sized = [&](MaskOpcode opcode) { return low.plan.wave_size == 64 ? opcode.wave64 : opcode.wave32; };
  if (op == Op::Select) return {};
  if (op == Op::Not) {
    const Value inner = low.arg(value, 0);
    if (low.plan.condition(value).negated) return {};
    return choice_on(low, alu::row(low.op(inner)).opposite.of(low.bits(low.arg(inner, 0))), low.function.args(inner));
  }
  for (uint32_t n = 0; n < 2 && op != Op::Xor; ++n) {
    const Condition operand = low.plan.condition(low.arg(value, n));
    if (operand.negated)
      return {sized(op == Op::And ? masks::kAndNot : masks::kOrNot), {{low.arg(value, 1 - n)}, {operand.value}}};
  }
  return choice_on(low,
                   sized(op == Op::And  ? masks::kAnd
                         : op == Op::Or ? masks::kOr
                                        : masks::kXor),
                   low.function.args(value));
}

Choice for_select(const LowView& low, Value value) {
  const Condition condition = low.plan.condition(low.arg(value, 0));
  const auto side = [&](uint32_t n) {
    return low.bits(value) == 32 ? modified(low, low.arg(value, n)) : Source{low.arg(value, n)};
  };
  return {v_cndmask_b32, {side(condition.negated ? 1 : 2), side(condition.negated ? 2 : 1), {condition.value}}};
}

Choice for_rotation(const LowView& low, Value value) {
  const Source word{low.arg(value, 0)};
  return {v_alignbit_b32, {word, word, {low.arg(value, 1)}}};
}

Choice for_byte_swap(const LowView& low, Value value) {
  return {v_perm_b32, {number(0), {low.arg(value, 0)}, number(0x00010203)}};
}

Choice for_bit_count(const LowView& low, Value value) { return count_of_bits(low, value, number(0)); }

Choice for_dot_product(const LowView& low, Value value) { return dot_product(low, value, number(0)); }

Choice signed_to_float(const LowView& low, Value value) {
  return {low.bits(value) == 64 ? v_cvt_f64_i32 : v_cvt_f32_i32, {{low.arg(value, 0)}}};
}

Choice floor_to_signed(const LowView& low, Value value) {
  const Value real = low.arg(value, 0);
  if (!low.absorbs(real, Op::FFloor) || low.bits(real) != 32) return {};
  return {v_cvt_flr_i32_f32, {modified(low, low.arg(real, 0))}};
}

struct SpecialForm {
  Op op;
  Choice (*choose)(const LowView& low, Value value);
};

/// What the vector unit tries before the fusions and the plain rows of alu_table.h.
// clang-format off
constexpr auto kSpecialForms = std::to_array<SpecialForm>({
    {Op::Select,      for_select},
    {Op::FAdd,        multiply_add},
    {Op::FMul,        scale_result},
    {Op::FSat,        clamp_result},
    {Op::FMin,        median},
    {Op::IAdd,        integer_sum},
    {Op::ISub,        integer_difference},
    {Op::IMul,        integer_product},
    {Op::UMulHigh,    high_product},
    {Op::IMin,        integer_median},
    {Op::IMax,        integer_median},
    {Op::UMin,        integer_median},
    {Op::UMax,        integer_median},
    {Op::IDot4,       for_dot_product},
    {Op::UDot4,       for_dot_product},
    {Op::And,         with_inverted_operand},
    {Op::Or,          joined_words},
    {Op::RotateRight, for_rotation},
    {Op::ByteSwap,    for_byte_swap},
    {Op::BitCount,    for_bit_count},
    {Op::IToF,        signed_to_float},
    {Op::UToF,        unsigned_to_float},
    {Op::FToF,        float_to_float},
    {Op::FToI,        floor_to_signed},
});
// clang-format on

constexpr auto kSpecialFormOfOp = [] {
  std::array<decltype(SpecialForm::choose), kOpCount> of_op{};
  for (const SpecialForm& form : kSpecialForms) of_op[static_cast<size_t>(form.op)] = form.choose;
  return of_op;
}();

Choice for_vector_unit(const LowView& low, Value value) {
  const Op op = low.op(value);
  if (const auto special_form = kSpecialFormOfOp[static_cast<size_t>(op)]) {
    if (const Choice special = special_form(low, value)) return special;
  }
  if (const Choice fused = fuse(low, value)) return fused;
  const Opcode opcode = alu::row(op).vector.of(low.bits(low.arg(value, 0)));
  if (op == Op::Shl || op == Op::UShr || op == Op::IShr) return {opcode, {{low.arg(value, 1)}, {low.arg(value, 0)}}};
  return choice_on(low, opcode, low.function.args(value));
}

Choice for_scalar_unit(const LowView& low, Value value) {
  const Op op = low.op(value);
  if (op == Op::Select || has(op, trait::kCompare) || scalar_increment(low.plan, value) ||
      wide_operation(low.plan, value))
    return {};
  const bool is_float = low.plan.has_scalar_floats && may_give_scalar_float(low.plan, value);
  if (is_float && low.is_scalar(low.arg(value, 0)) && scalar_float_opcode(low.plan, value) != alu::kNo)
    return choose_scalar_float(low.plan, value);
  if (is_float || op == Op::FToI || op == Op::FToU) return for_vector_unit(low, value);
  if (op == Op::UBitField || op == Op::IBitField) {
    return {alu::row(op).scalar,
            {{low.arg(value, 0)},
             number((low.constant(low.arg(value, 1)) & 31) | (low.constant(low.arg(value, 2)) & 31) << 16)}};
  }
  if (const Choice inverted = op == Op::And || op == Op::Or ? with_inverted_operand(low, value) : Choice{})
    return inverted;
  for (uint32_t n = 0; n < 2 && op == Op::IAdd; ++n) {
    const Value shifted = low.arg(value, n);
    if (low.op(shifted) != Op::Shl || !low.used_once(shifted) || !low.is_constant(low.arg(shifted, 1))) continue;
    constexpr std::array kShiftAdds{s_lshl1_add_u32, s_lshl2_add_u32, s_lshl3_add_u32, s_lshl4_add_u32};
    const uint32_t step = low.constant(low.arg(shifted, 1)) - 1;
    if (step < kShiftAdds.size()) return {kShiftAdds[step], {{low.arg(shifted, 0)}, {low.arg(value, 1 - n)}}};
  }
  return choice_on(low, alu::row(op).scalar, low.function.args(value));
}

}  // namespace

bool is_chosen_for(Op op) { return has(op, trait::kAlu) || op == LowOp::Native; }

Choice choose(const LowView& low, Value value) {
  const Inst& inst = low.function[value];
  if (inst.op == LowOp::Native) return for_native(low, value);
  if (!is_chosen_for(inst.op) || is_renaming(low.function, value)) return {};
  if (inst.type == k64 && !has(inst.op, trait::kFloat) && inst.op != Op::IToF && inst.op != Op::UToF) return {};
  if (inst.type == kBool && !has(inst.op, trait::kCompare)) return for_masks(low, value);
  if (inst.op == Op::ULt && low.plan.facts[low.arg(value, 0)].carry == value) return {};
  if (inst.op == Op::UFindMsb || inst.op == Op::IFindMsb) return {};
  if (inst.op == Op::FNeg || inst.op == Op::FAbs) return for_sign(low, value);
  if (inst.op == Op::UToU || inst.op == Op::IToI) return for_extension(low, value);
  return low.is_scalar(value) ? for_scalar_unit(low, value) : for_vector_unit(low, value);
}

Choice choice_on(const LowView& low, Opcode opcode, std::span<const Value> operands) {
  Choice choice(opcode, {});
  const enc::OpcodeInfo& info = enc::info(opcode);
  uint8_t count = 0;
  for (Value operand : operands) {
    if (operand == kNone) continue;
    choice.sources[count].value = operand;
    const enc::OperandShape shape = info.sources[count];
    const bool has_sign = low.op(operand) == Op::FNeg || low.op(operand) == Op::FAbs;
    if (has_sign && shape.is_float() && shape.is_16_bit() == (low.bits(operand) == 16))
      choice.sources[count] = modified(low, operand);
    ++count;
  }
  choice.count = count;
  return choice;
}

Choice choose_instruction(const Plan& plan, Value value) {
  const LowView low{plan, *plan.function};
  Choice choice = plan.has_halves ? choose_with_halves(low, value) : choose(low, value);
  if (choice.count == 1 || choice.count == 2) take_parts(low, choice);
  return choice;
}

Choice choose_upper_half(const Plan& plan, Value value) {
  return for_half_of_word({plan, *plan.function}, value, true);
}

bool selects_by_scc(const Plan& plan, Value select) {
  return plan.is_scalar(plan.function->arg(select, 0)) &&
         (plan.is_scalar(select) || plan.function->type(select) == kBool);
}

bool is_boolean_as_number(const Function& function, Value value) {
  return function.op(value) == Op::Select && function.is_constant(function.arg(value, 1), 1) &&
         function.is_constant(function.arg(value, 2), 0);
}

Increment scalar_increment(const Plan& plan, Value value) {
  const Function& function = *plan.function;
  for (uint32_t n = 0; n < 2 && function.op(value) == Op::IAdd && plan.is_scalar(value); ++n) {
    const Value step = function.arg(value, n);
    if (is_boolean_as_number(function, step)) return {function.arg(value, 1 - n), function.arg(step, 0)};
  }
  return {};
}

bool is_renaming(const Function& function, Value value) {
  const Op op = function.op(value);
  if (op != Op::UToU && op != Op::IToI) return op == Op::Pack64 || op == Op::LowWord || op == Op::HighWord;
  // A narrow load fills the upper bits with zeros.
  const Value source = function.arg(value, 0);
  return function.type(value).bits < function.type(source).bits ||
         (op == Op::UToU && has(function.op(source), trait::kLoad));
}

bool runs_on_scalar_unit(const Plan& plan, Value value) {
  const Function& function = *plan.function;
  const Op op = function.op(value);
  if (plan.has_scalar_floats && may_give_scalar_float(plan, value)) return true;
  if (op == Op::FEq || op == Op::FNe) return is_decided_by_bits({plan, function}, value);
  if (is_renaming(function, value) || op == Op::Select || op == Op::UToU || op == Op::IToI) return true;
  // A half's register may hold anything above it, which a shift of the word would bring down.
  if (op == Op::UShr && function.type(value) == k16) return false;
  if (op == Op::UBitField || op == Op::IBitField) {
    return function.is_constant(function.arg(value, 1)) && function.is_constant(function.arg(value, 2));
  }
  return function.type(value) != k64 && (op == Op::FNeg || op == Op::FAbs || alu::row(op).scalar != alu::kNo);
}

}  // namespace kiln::amd
