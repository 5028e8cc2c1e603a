// What 16-bit floats add: conversions inside mixed-precision instructions, and sources read from upper halves.
#include <algorithm>

#include "isa/amd/encoding/encode.h"
#include "isa/amd/lower/half_pairs.h"
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/choose.h"

namespace kiln::amd {
namespace {

using namespace ir;
using enum Opcode;

constexpr uint32_t kOne = 0x3f800000;

bool is_literal(const LowView& low, const Source& source) {
  if (!low.is_constant(source.value)) return false;
  const auto type = low.bits(source.value) == 16 ? enc::OperandType::F16 : enc::OperandType::F32;
  const uint32_t sign = source.negated ? 1U << (low.bits(source.value) - 1) : 0;
  return !enc::inline_constant(low.constant(source.value) ^ sign, type);
}

/// A float sum, product or both as a mixed-precision instruction, which takes no literal and no scale. Where it saves
/// the conversion of its result, one constant is worth an SGPR.
Choice mix(const LowView& low, Choice choice, Opcode opcode) {
  if (!low.plan.chip->has(opcode)) return {};
  const bool fused = choice.opcode == v_fma_f32;
  if ((!fused && choice.opcode != v_add_f32 && choice.opcode != v_mul_f32) || choice.output_modifier != 0) return {};
  if (choice.opcode == v_mul_f32) choice.sources[2] = {.negated = true};
  if (choice.opcode == v_add_f32) choice.sources = {choice.sources[0], number(kOne), choice.sources[1]};
  int room_for_constants = opcode == v_fma_mix_f32 ? 0 : 1;
  for (Source& source : choice.sources) {
    if (is_literal(low, source) && --room_for_constants < 0) return {};
    const Op op = low.op(source.value);
    source.half = op == Op::UnpackHalf || (op == Op::FToF && low.bits(low.arg(source.value, 0)) == 16);
    if (source.half) source.value = low.arg(source.value, 0);
  }
  choice.opcode = opcode;
  choice.count = 3;
  return choice;
}

Choice modifiable_or_clamped(const LowView& low, Value value) {
  return low.op(value) == Op::FSat && low.used_once(value) ? clamp_result(low, value) : modifiable(low, value);
}

/// A sum or product that is only converted to a half, as one instruction that also does that.
Choice into_half(const LowView& low, Value value, Opcode opcode) {
  return low.is_exact(value) || low.bits(value) != 32 ? Choice{} : mix(low, modifiable_or_clamped(low, value), opcode);
}

/// A float holds a 16-bit integer exactly, so it may be passed over.
Choice integer_to_half(const LowView& low, Value real) {
  const bool is_signed = low.op(real) == Op::IToF;
  if ((!is_signed && low.op(real) != Op::UToF) || low.bits(real) != 32) return {};
  const Source integer{low.arg(real, 0)};
  if (significant_bits(low, integer.value) <= 16) return {v_cvt_f16_u16, {integer}};
  return is_signed && as_part(low, integer.value).part.is_signed ? Choice{v_cvt_f16_i16, {integer}} : Choice{};
}

Choice for_packed(const LowView& low, Value value) {
  const Inst& inst = low.function[value];
  Choice choice(inst.get<Opcode>(low_field::kOpcode), {});
  choice.clamp = inst.get<bool>(low_field::kClamp);
  for (Value word : low.function.args(value).first(enc::info(choice.opcode).source_count)) {
    const uint32_t negated = inst.get(low_field::kNegated) >> 2 * choice.count;
    const uint32_t high = inst.get(low_field::kReadsHigh) >> 2 * choice.count;
    choice.sources[choice.count++] = {word, (negated & 1) != 0, (negated & 2) != 0, (high & 2) != 0, (high & 1) != 0};
  }
  return choice;
}

/// A word of two floats that are converted to halves: each conversion can write its own half of the word.
Choice half_by_half(const LowView& low, Value word) {
  Choice lower = for_half_of_word(low, word, true) ? for_half_of_word(low, word, false) : Choice{};
  lower.has_second = true;
  return lower ? lower : Choice{};
}

/// Whether the instruction has op_sel, or an SDWA form that can hold these sources.
bool selects_halves(const LowView& low, const Choice& choice) {
  if (enc::info(choice.opcode).has(enc::kOpSel) && low.plan.chip->format(choice.opcode) == enc::Format::Vop3)
    return true;
  const bool is_comparison = enc::info(choice.opcode).destinations[0].kind == enc::OperandKind::LaneMask;
  return !is_comparison && enc::has_form(*low.plan.chip, choice.opcode, enc::Form::Sdwa) &&
         std::ranges::none_of(choice.sources, [&](const Source& source) { return is_literal(low, source); });
}

/// Where each half of a VGPR is a register of its own, the opcodes that had SDWA can name the upper one.
bool names_vgpr_halves(const enc::Chip& chip, Opcode opcode) {
  using enum enc::Format;
  const enc::Format format = chip.format(opcode);
  return chip.has(enc::Feature::HalfRegisters) && (format == Vop1 || format == Vop2 || format == Vopc);
}

void take_high_half(const LowView& low, Source& source) {
  const Value word = low.op(source.value) == Op::UToU ? low.arg(source.value, 0) : source.value;
  source.high = low.op(word) == Op::UShr && low.is_constant(low.arg(word, 1), 16);
  if (source.high) source.value = low.arg(word, 0);
}

}  // namespace

/// The choice with the conversions of halves, and the shifts that get at upper ones, absorbed.
Choice choose_with_halves(const LowView& low, Value value) {
  Choice choice = choose(low, value);
  if (!choice) return choice;
  if (const Choice mixed = mix(low, choice, v_fma_mix_f32); mixed && std::ranges::any_of(mixed.sources, &Source::half))
    choice = mixed;
  const enc::OpcodeInfo& info = enc::info(choice.opcode);
  const bool selects_any = info.has(enc::kMixed) || selects_halves(low, choice);
  if (!selects_any && !names_vgpr_halves(*low.plan.chip, choice.opcode)) return choice;
  for (uint32_t n = 0; n < choice.count; ++n) {
    Source& source = choice.sources[n];
    if ((source.half || info.sources[n].is_16_bit()) && (selects_any || !low.is_scalar(source.value)))
      take_high_half(low, source);
  }
  return choice;
}

Choice for_native(const LowView& low, Value value) {
  const auto opcode = low.function[value].get<Opcode>(low_field::kOpcode);
  if (low.plan.chip->format(opcode) == enc::Format::Vop3p) return for_packed(low, value);
  const Choice halves = opcode == v_cvt_pkrtz_f16_f32 || opcode == v_pack_b32_f16 ? half_by_half(low, value) : Choice{};
  return halves ? halves : choice_on(low, opcode, low.function.args(value));
}

Choice for_half_of_word(const LowView& low, Value word, bool high) {
  const Opcode opcode = high ? v_fma_mixhi_f16 : v_fma_mixlo_f16;
  const uint32_t n = high ? 1 : 0;
  const Value half = low.op(word) == Op::Or ? halves_of_word(low.function, word)[n] : low.arg(word, n);
  // An export may round either way.
  if (low.bits(half) == 32) return into_half(low, half, opcode);
  if (!low.absorbs(half, Op::FToF) || low.bits(low.arg(half, 0)) != 32 || integer_to_half(low, low.arg(half, 0)))
    return {};
  const Choice fused = into_half(low, low.arg(half, 0), opcode);
  return fused ? fused : mix(low, {v_mul_f32, {modified(low, low.arg(half, 0)), number(kOne)}}, opcode);
}

Choice float_to_float(const LowView& low, Value value) {
  const Value x = low.arg(value, 0);
  if (low.bits(value) == 64) return {v_cvt_f64_f32, {modified(low, x)}};
  if (low.bits(value) != 16) return {low.bits(x) == 16 ? v_cvt_f32_f16 : v_cvt_f32_f64, {modified(low, x)}};
  if (const Choice mixed = into_half(low, x, v_fma_mixlo_f16)) return mixed;
  if (const Choice direct = integer_to_half(low, x)) return direct;
  return {v_cvt_f16_f32, {modified(low, x)}};
}

Choice word_of_halves(const LowView& low, Value value) {
  const auto is_computed = [&](Value half) {
    const Op op = low.op(half);
    return has(op, trait::kFloat) && op != Op::FNeg && op != Op::FAbs;
  };
  const auto [lower, upper] = halves_of_word(low.function, value);
  if (!is_computed(lower) || !is_computed(upper)) return {};
  const Choice halves = half_by_half(low, value);
  return halves ? halves : Choice{v_pack_b32_f16, {{lower}, {upper}}};
}

}  // namespace kiln::amd
