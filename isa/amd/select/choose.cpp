// Which kind of instruction a value takes, and the forms for lane masks and the scalar unit.
#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/chooser.h"

namespace kiln::amd {

using namespace ir;
using enum Opcode;

Choice Chooser::choose(Value value) const {
  const Inst& inst = function_[value];
  if (inst.op == LowOp::Native) return for_native(value);
  if (!has(inst.op, trait::kAlu) || is_renaming(function_, value)) return {};
  if (inst.type == k64 && !has(inst.op, trait::kFloat) && inst.op != Op::IToF && inst.op != Op::UToF) return {};
  if (inst.type == kBool && !is_compare(inst.op)) return for_masks(value);
  if (inst.op == Op::UFindMsb || inst.op == Op::IFindMsb) return {};
  if (inst.op == Op::FNeg || inst.op == Op::FAbs) return for_sign(value);
  if (inst.op == Op::UToU || inst.op == Op::IToI) return for_extension(value);
  return plan_.is_scalar(value) ? for_scalar_unit(value) : for_vector_unit(value);
}

/// The opcode on these operands, with modifiers where it reads floats.
Choice Chooser::on(Opcode opcode, std::span<const Value> operands) const {
  Choice choice(opcode, {});
  for (Value operand : operands) {
    const enc::OperandShape shape = enc::info(opcode).sources[choice.count];
    const bool takes_modifiers = shape.is_float() && shape.is_16_bit() == (bits(operand) == 16);
    if (operand != kNone) choice.sources[choice.count++] = takes_modifiers ? modified(operand) : Source{operand};
  }
  return choice;
}

Choice Chooser::for_masks(Value value) const {
  const Op op = function_.op(value);
  const auto sized = [&](MaskOpcode opcode) { return plan_.wave_size == 64 ? opcode.wave64 : opcode.wave32; };
  if (op == Op::Select) return {};
  if (op == Op::Not) {
    const Value inner = arg(value, 0);
    if (plan_.condition(value).negated) return {};
    return on(alu::row(function_.op(inner)).opposite.of(bits(arg(inner, 0))), function_.args(inner));
  }
  for (uint32_t n = 0; n < 2 && op != Op::Xor; ++n) {
    const Condition operand = plan_.condition(arg(value, n));
    if (operand.negated)
      return {sized(op == Op::And ? masks::kAndNot : masks::kOrNot), {{arg(value, 1 - n)}, {operand.value}}};
  }
  return on(sized(op == Op::And ? masks::kAnd : op == Op::Or ? masks::kOr : masks::kXor), function_.args(value));
}

Choice Chooser::for_scalar_unit(Value value) const {
  const Op op = function_.op(value);
  if (op == Op::Select || is_compare(op) || scalar_increment(plan_, value)) return {};
  if (op == Op::FToI || op == Op::FToU) return for_vector_unit(value);
  if (op == Op::UBitField || op == Op::IBitField) {
    return {alu::row(op).scalar,
            {{arg(value, 0)}, number((constant(arg(value, 1)) & 31) | (constant(arg(value, 2)) & 31) << 16)}};
  }
  for (uint32_t n = 0; n < 2 && op == Op::IAdd; ++n) {
    const Value shifted = arg(value, n);
    if (function_.op(shifted) != Op::Shl || !used_once(shifted) || !function_.is_constant(arg(shifted, 1))) continue;
    constexpr std::array kShiftAdds{s_lshl1_add_u32, s_lshl2_add_u32, s_lshl3_add_u32, s_lshl4_add_u32};
    const uint32_t step = constant(arg(shifted, 1)) - 1;
    if (step < kShiftAdds.size()) return {kShiftAdds[step], {{arg(shifted, 0)}, {arg(value, 1 - n)}}};
  }
  return on(alu::row(op).scalar, function_.args(value));
}

Choice Chooser::for_vector_unit(Value value) const {
  const Op op = function_.op(value);
  if (const Choice special = for_special_form(value)) return special;
  if (const Choice fused = fuse(value)) return fused;
  const Opcode opcode = alu::row(op).vector.of(bits(arg(value, 0)));
  if (op == Op::Shl || op == Op::UShr || op == Op::IShr) return {opcode, {{arg(value, 1)}, {arg(value, 0)}}};
  return on(opcode, function_.args(value));
}

Choice Chooser::for_special_form(Value value) const {
  const Value x = arg(value, 0);
  switch (function_.op(value)) {
    case Op::Select: return for_select(value);
    case Op::FAdd: return multiply_add(value);
    case Op::FMul: return scale_result(value);
    case Op::FSat: return clamp_result(value);
    case Op::FMin: return median(value);
    case Op::IAdd: return integer_sum(value);
    case Op::IMul:
      if (const Choice shifted = shift_and_add(value)) return shifted;
      return narrow_product(value) ? on(v_mul_u32_u24, function_.args(value)) : Choice{};
    case Op::RotateRight: return {v_alignbit_b32, {{x}, {x}, {arg(value, 1)}}};
    case Op::ByteSwap: return {v_perm_b32, {number(0), {x}, number(0x00010203)}};
    case Op::IDot4:
    case Op::UDot4: return dot_product(value, number(0));
    case Op::BitCount: return {v_bcnt_u32_b32, {{x}, number(0)}};
    case Op::IToF: return {bits(value) == 64 ? v_cvt_f64_i32 : v_cvt_f32_i32, {{x}}};
    case Op::UToF: return bits(value) == 64 ? Choice{v_cvt_f64_u32, {{x}}} : unsigned_to_float(x);
    case Op::Or: return pack_halves(value);
    case Op::IMin:
    case Op::IMax: return integer_median(value);
    case Op::FToF:
      if (const Choice mixed = bits(value) == 16 ? into_half(x, v_fma_mixlo_f16) : Choice{}) return mixed;
      if (const Choice direct = bits(value) == 16 ? integer_to_half(x) : Choice{}) return direct;
      return {bits(value) == 16   ? v_cvt_f16_f32
              : bits(value) == 64 ? v_cvt_f64_f32
              : bits(x) == 16     ? v_cvt_f32_f16
                                  : v_cvt_f32_f64,
              {modified(x)}};
    case Op::FToI:
      return absorbs(x, Op::FFloor) && bits(x) == 32 ? Choice{v_cvt_flr_i32_f32, {modified(arg(x, 0))}} : Choice{};
    default: return {};
  }
}

Choice Chooser::for_select(Value value) const {
  const Condition condition = plan_.condition(arg(value, 0));
  const auto side = [&](uint32_t n) { return bits(value) == 32 ? modified(arg(value, n)) : Source{arg(value, n)}; };
  return {v_cndmask_b32, {side(condition.negated ? 1 : 2), side(condition.negated ? 2 : 1), {condition.value}}};
}

Choice choose_instruction(const Plan& plan, Value value) {
  const Chooser chooser(plan);
  Choice choice = chooser.choose_with_halves(value);
  chooser.take_parts(choice);
  return choice;
}

Choice choose_upper_half(const Plan& plan, Value value) { return Chooser(plan).for_half_of_word(value, true); }

bool selects_by_scc(const Plan& plan, Value select) {
  return plan.is_scalar(plan.function->arg(select, 0)) &&
         (plan.is_scalar(select) || plan.function->type(select) == kBool);
}

bool is_boolean_as_number(const Function& function, Value value) {
  return function.op(value) == Op::Select && function.is_constant(function.arg(value, 1), 1) &&
         function.is_constant(function.arg(value, 2), 0);
}

std::optional<Increment> scalar_increment(const Plan& plan, Value value) {
  const Function& function = *plan.function;
  for (uint32_t n = 0; n < 2 && function.op(value) == Op::IAdd && plan.is_scalar(value); ++n) {
    const Value step = function.arg(value, n);
    if (is_boolean_as_number(function, step)) return Increment{function.arg(value, 1 - n), function.arg(step, 0)};
  }
  return std::nullopt;
}

bool is_renaming(const Function& function, Value value) {
  const Op op = function.op(value);
  if (op != Op::UToU && op != Op::IToI) return op == Op::Pack64 || op == Op::LowWord || op == Op::HighWord;
  // A narrow load fills the upper bits with zeros.
  const Value source = function.arg(value, 0);
  return function.type(value).bits < function.type(source).bits ||
         (op == Op::UToU && has(function.op(source), trait::kLoad));
}

bool runs_on_scalar_unit(const Function& function, Value value) {
  const Op op = function.op(value);
  if (is_renaming(function, value) || op == Op::Select || op == Op::UToU || op == Op::IToI) return true;
  if (op == Op::UBitField || op == Op::IBitField) {
    return function.is_constant(function.arg(value, 1)) && function.is_constant(function.arg(value, 2));
  }
  return function.type(value) != k64 && (op == Op::FNeg || op == Op::FAbs || alu::row(op).scalar != alu::kNo);
}

}  // namespace kiln::amd
