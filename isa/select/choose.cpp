// Picks the instruction for an arithmetic value, and lets it absorb what it can: negation and absolute value of its
// operands, a product below a sum, a second integer operation, a clamp or a scale of its result.
#include <algorithm>
#include <bit>

#include "isa/encoding/encode.h"
#include "isa/select/alu_table.h"
#include "isa/select/plan.h"

namespace kiln::isa {
namespace {

using namespace ir;
using enum Opcode;

Source number(uint32_t bits) { return {.constant = bits}; }

class Chooser {
 public:
  explicit Chooser(const Plan& plan) : plan_(plan), function_(*plan.function) {}

  /// The choice with the conversions of halves, and the shifts that get at upper ones, absorbed.
  [[nodiscard]] Choice choose_with_halves(Value value) const {
    Choice choice = choose(value);
    if (!plan_.has_halves || !choice) return choice;
    if (const Choice mixed = mix(choice, v_fma_mix_f32); mixed && std::ranges::any_of(mixed.sources, &Source::half))
      choice = mixed;
    const enc::OpcodeInfo& info = enc::info(choice.opcode);
    if (!info.has(enc::kMixed) && !selects_halves(choice)) return choice;
    for (uint32_t n = 0; n < choice.count; ++n) {
      if (choice.sources[n].half || info.sources[n].is_16_bit()) take_high_half(choice.sources[n]);
    }
    return choice;
  }

  /// A sum or product that is only converted to a half, as one instruction that also does that.
  [[nodiscard]] Choice into_half(Value value, Opcode opcode) const {
    return is_exact(value) || bits(value) != 32 ? Choice{} : mix(modifiable_or_clamped(value), opcode);
  }

  [[nodiscard]] Choice choose(Value value) const {
    const Inst& inst = function_[value];
    if (inst.op == Op::Native) return for_native(value);
    if (!has(inst.op, trait::kAlu) || is_renaming(function_, value)) return {};
    if (inst.type == k64 && !has(inst.op, trait::kFloat) && inst.op != Op::IToF && inst.op != Op::UToF) return {};
    if (inst.type == kBool && !is_compare(inst.op)) return for_masks(value);
    if (inst.op == Op::UFindMsb || inst.op == Op::IFindMsb) return {};
    if (inst.op == Op::FNeg || inst.op == Op::FAbs) return for_sign(value);
    if (inst.op == Op::UToU || inst.op == Op::IToI) return for_extension(value);
    return plan_.is_scalar(value) ? for_scalar_unit(value) : for_vector_unit(value);
  }

 private:
  [[nodiscard]] Value arg(Value value, uint32_t n) const { return function_.arg(value, n); }
  [[nodiscard]] uint32_t bits(Value value) const { return function_.type(value).bits; }
  [[nodiscard]] bool is_exact(Value value) const { return function_[value].is(flag::kExact); }
  [[nodiscard]] uint32_t constant(Value value) const { return static_cast<uint32_t>(function_[value].imm); }
  [[nodiscard]] bool used_once(Value value) const { return plan_.facts[value].uses == 1; }
  /// An operation that its only user may do as part of its own instruction.
  [[nodiscard]] bool absorbs(Value value, Op op) const {
    return function_.op(value) == op && used_once(value) && !plan_.is_scalar(value);
  }

  [[nodiscard]] Source modified(Value value) const {
    Source source{value};
    for (;; source.value = arg(source.value, 0)) {
      const Op op = function_.op(source.value);
      if (op != Op::FNeg && op != Op::FAbs) return source;
      source.negated ^= op == Op::FNeg && !source.absolute;
      source.absolute |= op == Op::FAbs;
    }
  }

  /// The opcode on these operands, with modifiers where it reads floats.
  [[nodiscard]] Choice on(Opcode opcode, std::span<const Value> operands) const {
    Choice choice(opcode, {});
    for (Value operand : operands) {
      const enc::OperandShape shape = enc::info(opcode).sources[choice.count];
      const bool takes_modifiers = shape.is_float() && shape.is_16_bit() == (bits(operand) == 16);
      if (operand != kNone) choice.sources[choice.count++] = takes_modifiers ? modified(operand) : Source{operand};
    }
    return choice;
  }

  [[nodiscard]] Choice for_native(Value value) const {
    const auto opcode = function_[value].get<Opcode>(field::kOpcode);
    // An export may round either way.
    if (opcode == v_cvt_pkrtz_f16_f32 && into_half(arg(value, 1), v_fma_mixhi_f16)) {
      Choice lower = into_half(arg(value, 0), v_fma_mixlo_f16);
      lower.has_second = true;
      if (lower) return lower;
    }
    return on(opcode, function_.args(value));
  }

  [[nodiscard]] Choice modifiable_or_clamped(Value value) const {
    return function_.op(value) == Op::FSat && used_once(value) ? clamp_result(value) : modifiable(value);
  }

  [[nodiscard]] bool is_literal(const Source& source) const {
    const auto type = bits(source.value) == 16 ? enc::OperandType::F16 : enc::OperandType::F32;
    const uint32_t sign = source.negated ? 1U << (bits(source.value) - 1) : 0;
    return function_.is_constant(source.value) && !enc::inline_constant(constant(source.value) ^ sign, type);
  }

  /// A float sum, product or both as a mixed-precision instruction, which takes no literal and no scale.
  [[nodiscard]] Choice mix(Choice choice, Opcode opcode) const {
    constexpr uint32_t kOne = 0x3f800000;
    const bool fused = choice.opcode == v_fma_f32;
    if ((!fused && choice.opcode != v_add_f32 && choice.opcode != v_mul_f32) || choice.output_modifier != 0) return {};
    if (choice.opcode == v_mul_f32) choice.sources[2] = {.negated = true};
    if (choice.opcode == v_add_f32) choice.sources = {choice.sources[0], number(kOne), choice.sources[1]};
    for (Source& source : choice.sources) {
      if (is_literal(source)) return {};
      const Op op = function_.op(source.value);
      source.half = op == Op::UnpackHalf || (op == Op::FToF && bits(arg(source.value, 0)) == 16);
      if (source.half) source.value = arg(source.value, 0);
    }
    choice.opcode = opcode;
    choice.count = 3;
    return choice;
  }

  /// Whether the instruction has op_sel, or an SDWA form that can hold these sources.
  [[nodiscard]] bool selects_halves(const Choice& choice) const {
    if (enc::info(choice.opcode).has(enc::kOpSel)) return true;
    const bool is_comparison = enc::info(choice.opcode).destinations[0].kind == enc::OperandKind::LaneMask;
    return !is_comparison && enc::has_form(*plan_.chip, choice.opcode, enc::Form::Sdwa) &&
           std::ranges::none_of(choice.sources, [&](const Source& source) { return is_literal(source); });
  }

  void take_high_half(Source& source) const {
    const Value word = function_.op(source.value) == Op::UToU ? arg(source.value, 0) : source.value;
    source.high = function_.op(word) == Op::UShr && function_.is_constant(arg(word, 1), 16);
    if (source.high) source.value = arg(word, 0);
  }

  [[nodiscard]] Choice for_masks(Value value) const {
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

  [[nodiscard]] Choice for_sign(Value value) const {
    const Source source = modified(value);
    // A sum or product that nobody else wants is negated through its sources.
    if (Choice inner = source.negated && !source.absolute && !is_exact(value) && arg(value, 0) == source.value
                           ? modifiable(source.value)
                           : Choice{}) {
      const Op op = function_.op(source.value);
      inner.sources[0].negated ^= true;
      if (op != Op::FMul) inner.sources[inner.count - 1].negated ^= true;
      if (inner.output_modifier == 0 && !is_exact(source.value) && (op == Op::FMul || op == Op::FAdd || op == Op::FFma))
        return inner;
    }
    if (bits(value) == 64) return {v_max_f64, {source, source}};
    const uint32_t sign = 1U << (bits(value) - 1);
    const bool scalar = plan_.is_scalar(value);
    if (!source.absolute) return {scalar ? s_xor_b32 : v_xor_b32, {number(source.negated ? sign : 0), {source.value}}};
    if (source.negated) return {scalar ? s_or_b32 : v_or_b32, {number(sign), {source.value}}};
    return {scalar ? s_and_b32 : v_and_b32, {number(sign - 1), {source.value}}};
  }

  [[nodiscard]] Choice for_extension(Value value) const {
    const Source source{arg(value, 0)};
    const uint32_t width = bits(source.value);
    if (function_.op(value) == Op::UToU)
      return {plan_.is_scalar(value) ? s_and_b32 : v_and_b32, {number((1U << width) - 1), source}};
    if (plan_.is_scalar(value)) return {width == 8 ? s_sext_i32_i8 : s_sext_i32_i16, {source}};
    return {v_bfe_i32, {source, number(0), number(width)}};
  }

  [[nodiscard]] Choice for_scalar_unit(Value value) const {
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

  [[nodiscard]] Choice for_vector_unit(Value value) const {
    const Op op = function_.op(value);
    if (const Choice special = for_special_form(value)) return special;
    if (const Choice fused = fuse(value)) return fused;
    const Opcode opcode = alu::row(op).vector.of(bits(arg(value, 0)));
    if (op == Op::Shl || op == Op::UShr || op == Op::IShr) return {opcode, {{arg(value, 1)}, {arg(value, 0)}}};
    return on(opcode, function_.args(value));
  }

  [[nodiscard]] Choice for_special_form(Value value) const {
    const Value x = arg(value, 0);
    switch (function_.op(value)) {
      case Op::Select: return for_select(value);
      case Op::FAdd: return multiply_add(value);
      case Op::FMul: return scale_result(value);
      case Op::FSat: return clamp_result(value);
      case Op::FMin:
      case Op::FMax: return median(value);
      case Op::IAdd: return integer_sum(value);
      case Op::IMul:
        if (const Choice shifted = shift_and_add(value)) return shifted;
        return narrow_product(value) ? on(v_mul_u32_u24, function_.args(value)) : Choice{};
      case Op::RotateRight: return {v_alignbit_b32, {{x}, {x}, {arg(value, 1)}}};
      case Op::ByteSwap: return {v_perm_b32, {number(0), {x}, number(0x00010203)}};
      case Op::IDot4:
      case Op::UDot4: return {alu::row(function_.op(value)).vector.word, {{x}, {arg(value, 1)}, number(0)}};
      case Op::BitCount: return {v_bcnt_u32_b32, {{x}, number(0)}};
      case Op::IToF: return {bits(value) == 64 ? v_cvt_f64_i32 : v_cvt_f32_i32, {{x}}};
      case Op::UToF: return bits(value) == 64 ? Choice{v_cvt_f64_u32, {{x}}} : unsigned_to_float(x);
      case Op::Or: return pack_halves(value);
      case Op::IMin:
      case Op::IMax: return integer_median(value);
      case Op::FToF:
        if (const Choice mixed = bits(value) == 16 ? into_half(x, v_fma_mixlo_f16) : Choice{}) return mixed;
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

  [[nodiscard]] Choice pack_halves(Value value) const {
    const auto is_half = [&](Value word) {
      return function_.op(word) == Op::UToU && bits(arg(word, 0)) == 16 &&
             has(function_.op(arg(word, 0)), trait::kFloat) && function_.op(arg(word, 0)) != Op::FNeg &&
             function_.op(arg(word, 0)) != Op::FAbs;
    };
    for (uint32_t n = 0; n < 2; ++n) {
      const Value upper = arg(value, n);
      if (function_.op(upper) == Op::Shl && function_.is_constant(arg(upper, 1), 16) && is_half(arg(upper, 0)) &&
          is_half(arg(value, 1 - n))) {
        return {v_pack_b32_f16, {{arg(arg(value, 1 - n), 0)}, {arg(arg(upper, 0), 0)}}};
      }
    }
    return {};
  }

  [[nodiscard]] Choice integer_median(Value value) const {
    const bool is_min = function_.op(value) == Op::IMin;
    const Value inner = arg(value, 0);
    if (!absorbs(inner, is_min ? Op::IMax : Op::IMin)) return {};
    const std::array bounds{arg(is_min ? inner : value, 1), arg(is_min ? value : inner, 1)};
    const bool ordered = function_.is_constant(bounds[0]) && function_.is_constant(bounds[1]) &&
                         static_cast<int32_t>(constant(bounds[0])) <= static_cast<int32_t>(constant(bounds[1]));
    return ordered ? on(v_med3_i32, std::array{arg(inner, 0), bounds[0], bounds[1]}) : Choice{};
  }

  [[nodiscard]] Choice for_select(Value value) const {
    const Condition condition = plan_.condition(arg(value, 0));
    const auto side = [&](uint32_t n) { return bits(value) == 32 ? modified(arg(value, n)) : Source{arg(value, n)}; };
    return {v_cndmask_b32, {side(condition.negated ? 1 : 2), side(condition.negated ? 2 : 1), {condition.value}}};
  }

  [[nodiscard]] Choice unsigned_to_float(Value x) const {
    const Op op = function_.op(x);
    constexpr std::array kBytes{v_cvt_f32_ubyte0, v_cvt_f32_ubyte1, v_cvt_f32_ubyte2, v_cvt_f32_ubyte3};
    if ((op == Op::And && function_.is_constant(arg(x, 1), 255)) || (op == Op::UToU && bits(arg(x, 0)) == 8))
      return {kBytes[0], {{arg(x, 0)}}};
    if (op == Op::UShr && function_.is_constant(arg(x, 1), 24)) return {kBytes[3], {{arg(x, 0)}}};
    if (op == Op::UBitField && function_.is_constant(arg(x, 2), 8) && function_.is_constant(arg(x, 1)) &&
        (constant(arg(x, 1)) & ~24U) == 0) {
      return {kBytes[constant(arg(x, 1)) / 8], {{arg(x, 0)}}};
    }
    return {v_cvt_f32_u32, {{x}}};
  }

  /// A product with other users is fused too, if they are all sums: it then takes no instruction of its own.
  [[nodiscard]] bool is_fusable_product(Value addend) const {
    const Source source = modified(addend);
    if (function_.op(source.value) != Op::FMul || is_exact(source.value)) return false;
    const Plan::Fact& fact = plan_.facts[source.value];
    const uint32_t through_sign = source.value != addend ? 1 : 0;
    return fact.uses <= fact.uses_as_addend + through_sign &&
           plan_.facts[addend].uses == plan_.facts[addend].uses_as_addend;
  }

  [[nodiscard]] Choice multiply_add(Value sum) const {
    if (is_exact(sum)) return {};
    const std::array fusable{is_fusable_product(arg(sum, 0)), is_fusable_product(arg(sum, 1))};
    if (!fusable[0] && !fusable[1]) return {};
    const auto uses = [&](uint32_t n) { return plan_.facts[modified(arg(sum, n)).value].uses; };
    const uint32_t taken = fusable[0] && (!fusable[1] || uses(0) < uses(1)) ? 0 : 1;
    const Source product = modified(arg(sum, taken));
    Choice choice = on(alu::row(Op::FFma).vector.of(bits(sum)),
                       std::array{arg(product.value, 0), arg(product.value, 1), arg(sum, 1 - taken)});
    for (uint32_t n = 0; n < 2 && product.absolute; ++n) choice.sources[n] = {choice.sources[n].value, false, true};
    choice.sources[function_.is_constant(choice.sources[1].value) ? 1 : 0].negated ^= product.negated;
    return choice;
  }

  /// The choice for a float that only this user reads, if its instruction can still take result modifiers.
  [[nodiscard]] Choice modifiable(Value value) const {
    if (!used_once(value) || plan_.is_scalar(value) || function_.op(value) == Op::Native) return {};
    const Choice choice = choose(value);
    const enc::OperandShape result = enc::info(choice.opcode).destinations[0];
    return result.is_float() && result.is_16_bit() == (bits(value) == 16) && !choice.clamp &&
                   !enc::info(choice.opcode).has(enc::kMixed)
               ? choice
               : Choice{};
  }

  [[nodiscard]] Choice clamp_result(Value value) const {
    Choice choice = function_.op(arg(value, 0)) == Op::FSat ? Choice{} : modifiable(arg(value, 0));
    if (!choice) choice = on(alu::row(Op::FMax).vector.of(bits(value)), std::array{arg(value, 0), arg(value, 0)});
    choice.clamp = true;
    return choice;
  }

  /// The output modifier loses the sign of zero, and works only where denormals are flushed.
  [[nodiscard]] Choice scale_result(Value value) const {
    constexpr std::array kScales{2.0F, 4.0F, 0.5F};
    const Value x = arg(value, 0);
    if (bits(value) != 32 || is_exact(value) || !function_.is_constant(arg(value, 1))) return {};
    const auto* scale = std::find(kScales.begin(), kScales.end(), std::bit_cast<float>(constant(arg(value, 1))));
    const bool scales_again = function_.op(x) == Op::FMul && function_.is_constant(arg(x, 1));
    Choice choice = scale == kScales.end() || scales_again || function_.op(x) == Op::FSat ? Choice{} : modifiable(x);
    if (choice.output_modifier != 0) return {};
    choice.output_modifier = choice ? static_cast<uint8_t>(scale - kScales.begin() + 1) : 0;
    return choice;
  }

  /// A clamp between constants. The median treats NaN otherwise than the pair does.
  [[nodiscard]] Choice median(Value value) const {
    const bool is_min = function_.op(value) == Op::FMin;
    const Value inner = arg(value, 0);
    if (bits(value) != 32 || is_exact(value) || !absorbs(inner, is_min ? Op::FMax : Op::FMin) || is_exact(inner))
      return {};
    const std::array bounds{arg(is_min ? inner : value, 1), arg(is_min ? value : inner, 1)};
    if (!function_.is_constant(bounds[0]) || !function_.is_constant(bounds[1])) return {};
    if (!(std::bit_cast<float>(constant(bounds[0])) <= std::bit_cast<float>(constant(bounds[1])))) return {};
    return on(v_med3_f32, std::array{arg(inner, 0), bounds[0], bounds[1]});
  }

  /// How many of a word's low bits may be set.
  [[nodiscard]] uint32_t significant_bits(Value value, int depth = 5) const {
    const auto of = [&](uint32_t n) { return significant_bits(arg(value, n), depth - 1); };
    const auto amount = [&](uint32_t n, uint32_t otherwise) {
      return function_.is_constant(arg(value, n)) ? constant(arg(value, n)) & 31 : otherwise;
    };
    if (function_.is_constant(value)) return std::bit_width(constant(value));
    if (depth == 0 || bits(value) != 32) return 32;
    switch (function_.op(value)) {
      case Op::VectorArgument: return plan_.stage == Stage::Compute ? 10 : 32;
      case Op::LaneIndex: return 6;
      case Op::UToU: return std::min(bits(arg(value, 0)), 32U);
      case Op::And:
      case Op::UMin: return std::min(of(0), of(1));
      case Op::Or:
      case Op::Xor: return std::max(of(0), of(1));
      case Op::Select: return std::max(of(1), of(2));
      case Op::IAdd: return std::min(std::max(of(0), of(1)) + 1, 32U);
      case Op::IMul: return std::min(of(0) + of(1), 32U);
      case Op::Shl: return std::min(of(0) + amount(1, 32), 32U);
      case Op::UShr: return std::max(of(0), amount(1, 0)) - amount(1, 0);
      case Op::UBitField: return amount(2, 32);
      default: return 32;
    }
  }

  /// The 24-bit multiplier is four times as fast.
  [[nodiscard]] bool narrow_product(Value product) const {
    return significant_bits(arg(product, 1)) <= 24 && significant_bits(arg(product, 0)) <= 24;
  }

  /// A product with one more than a power of two.
  [[nodiscard]] Choice shift_and_add(Value product) const {
    const uint32_t power = function_.is_constant(arg(product, 1)) ? constant(arg(product, 1)) - 1 : 0;
    return std::has_single_bit(power)
               ? Choice{v_lshl_add_u32, {{arg(product, 0)}, number(std::countr_zero(power)), {arg(product, 0)}}}
               : Choice{};
  }

  [[nodiscard]] Choice integer_sum(Value sum) const {
    for (uint32_t n = 0; n < 2; ++n) {
      const Value part = arg(sum, n);
      const Source other{arg(sum, 1 - n)};
      if (absorbs(part, Op::IMul) && narrow_product(part))
        return {v_mad_u32_u24, {{arg(part, 0)}, {arg(part, 1)}, other}};
      const bool is_dot = absorbs(part, Op::IDot4) || absorbs(part, Op::UDot4);
      if (is_dot) return {alu::row(function_.op(part)).vector.word, {{arg(part, 0)}, {arg(part, 1)}, other}};
      if (absorbs(part, Op::BitCount)) return {v_bcnt_u32_b32, {{arg(part, 0)}, other}};
      if (absorbs(part, Op::Select) && function_.is_constant(arg(part, 1), 1) &&
          function_.is_constant(arg(part, 2), 0)) {
        const bool adds_two = absorbs(other.value, Op::IAdd);
        return {v_add_co_ci_u32,
                {adds_two ? Source{arg(other.value, 1)} : number(0),
                 adds_two ? Source{arg(other.value, 0)} : other,
                 {arg(part, 0)}}};
      }
    }
    return {};
  }

  [[nodiscard]] Choice fuse(Value value) const {
    for (const alu::Fusion& fusion : alu::kFusions) {
      if (fusion.outer != function_.op(value) || bits(value) == 64) continue;
      for (uint32_t n = 0; n < (fusion.inner_is_first ? 1 : 2); ++n) {
        const Value inner = arg(value, n);
        if (!absorbs(inner, fusion.inner)) continue;
        return on(fusion.opcode.of(bits(value)), std::array{arg(inner, 0), arg(inner, 1), arg(value, 1 - n)});
      }
    }
    return {};
  }

  const Plan& plan_;
  const Function& function_;
};

}  // namespace

Choice choose_instruction(const Plan& plan, Value value) { return Chooser(plan).choose_with_halves(value); }

Choice choose_upper_half(const Plan& plan, Value value) {
  return Chooser(plan).into_half(plan.function->arg(value, 1), v_fma_mixhi_f16);
}

bool selects_by_scc(const Plan& plan, Value select) {
  return plan.is_scalar(plan.function->arg(select, 0)) &&
         (plan.is_scalar(select) || plan.function->type(select) == kBool);
}

std::optional<Increment> scalar_increment(const Plan& plan, Value value) {
  const Function& function = *plan.function;
  for (uint32_t n = 0; n < 2 && function.op(value) == Op::IAdd && plan.is_scalar(value); ++n) {
    const Value step = function.arg(value, n);
    if (function.op(step) == Op::Select && function.is_constant(function.arg(step, 1), 1) &&
        function.is_constant(function.arg(step, 2), 0)) {
      return Increment{function.arg(value, 1 - n), function.arg(step, 0)};
    }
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

}  // namespace kiln::isa
