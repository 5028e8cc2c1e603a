// What 16-bit floats add: conversions inside mixed-precision instructions, and sources read from upper halves.
#include <algorithm>

#include "isa/amd/encoding/encode.h"
#include "isa/amd/lower/half_pairs.h"
#include "isa/amd/select/chooser.h"

namespace kiln::amd {

using namespace ir;
using enum Opcode;

constexpr uint32_t kOne = 0x3f800000;

/// The choice with the conversions of halves, and the shifts that get at upper ones, absorbed.
Choice Chooser::choose_with_halves(Value value) const {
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
Choice Chooser::into_half(Value value, Opcode opcode) const {
  return is_exact(value) || bits(value) != 32 ? Choice{} : mix(modifiable_or_clamped(value), opcode);
}

Choice Chooser::for_native(Value value) const {
  const auto opcode = function_[value].get<Opcode>(low_field::kOpcode);
  if (enc::info(opcode).sources[0].type == enc::OperandType::F16x2) return for_packed(value);
  const Choice halves = opcode == v_cvt_pkrtz_f16_f32 || opcode == v_pack_b32_f16 ? half_by_half(value) : Choice{};
  return halves ? halves : on(opcode, function_.args(value));
}

Choice Chooser::for_packed(Value value) const {
  const Inst& inst = function_[value];
  Choice choice(inst.get<Opcode>(low_field::kOpcode), {});
  choice.clamp = inst.get<bool>(low_field::kClamp);
  for (Value word : function_.args(value).first(enc::info(choice.opcode).source_count)) {
    const uint32_t negated = inst.get(low_field::kNegated) >> 2 * choice.count;
    const uint32_t high = inst.get(low_field::kReadsHigh) >> 2 * choice.count;
    choice.sources[choice.count++] = {word, (negated & 1) != 0, (negated & 2) != 0, (high & 2) != 0, (high & 1) != 0};
  }
  return choice;
}

/// A word of two floats that are converted to halves: each conversion can write its own half of the word.
Choice Chooser::half_by_half(Value word) const {
  Choice lower = for_half_of_word(word, true) ? for_half_of_word(word, false) : Choice{};
  lower.has_second = true;
  return lower ? lower : Choice{};
}

Choice Chooser::for_half_of_word(Value word, bool high) const {
  const Opcode opcode = high ? v_fma_mixhi_f16 : v_fma_mixlo_f16;
  const uint32_t n = high ? 1 : 0;
  const Value half = function_.op(word) == Op::Or ? halves_of_word(function_, word)[n] : arg(word, n);
  // An export may round either way.
  if (bits(half) == 32) return into_half(half, opcode);
  if (!absorbs(half, Op::FToF) || bits(arg(half, 0)) != 32 || integer_to_half(arg(half, 0))) return {};
  const Choice fused = into_half(arg(half, 0), opcode);
  return fused ? fused : mix({v_mul_f32, {modified(arg(half, 0)), number(kOne)}}, opcode);
}

/// A float holds a 16-bit integer exactly, so it may be passed over.
Choice Chooser::integer_to_half(Value real) const {
  const bool is_signed = function_.op(real) == Op::IToF;
  if ((!is_signed && function_.op(real) != Op::UToF) || bits(real) != 32) return {};
  const Source integer{arg(real, 0)};
  if (significant_bits(integer.value) <= 16) return {v_cvt_f16_u16, {integer}};
  return is_signed && as_part(integer.value).part.is_signed ? Choice{v_cvt_f16_i16, {integer}} : Choice{};
}

Choice Chooser::modifiable_or_clamped(Value value) const {
  return function_.op(value) == Op::FSat && used_once(value) ? clamp_result(value) : modifiable(value);
}

bool Chooser::is_literal(const Source& source) const {
  if (!function_.is_constant(source.value)) return false;
  const auto type = bits(source.value) == 16 ? enc::OperandType::F16 : enc::OperandType::F32;
  const uint32_t sign = source.negated ? 1U << (bits(source.value) - 1) : 0;
  return !enc::inline_constant(constant(source.value) ^ sign, type);
}

/// A float sum, product or both as a mixed-precision instruction, which takes no literal and no scale.
Choice Chooser::mix(Choice choice, Opcode opcode) const {
  if (!plan_.chip->has(opcode)) return {};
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
bool Chooser::selects_halves(const Choice& choice) const {
  if (enc::info(choice.opcode).has(enc::kOpSel) && plan_.chip->format(choice.opcode) == enc::Format::Vop3) return true;
  const bool is_comparison = enc::info(choice.opcode).destinations[0].kind == enc::OperandKind::LaneMask;
  return !is_comparison && enc::has_form(*plan_.chip, choice.opcode, enc::Form::Sdwa) &&
         std::ranges::none_of(choice.sources, [&](const Source& source) { return is_literal(source); });
}

void Chooser::take_high_half(Source& source) const {
  const Value word = function_.op(source.value) == Op::UToU ? arg(source.value, 0) : source.value;
  source.high = function_.op(word) == Op::UShr && function_.is_constant(arg(word, 1), 16);
  if (source.high) source.value = arg(word, 0);
}

Choice Chooser::pack_halves(Value value) const {
  const auto is_computed = [&](Value half) {
    const Op op = function_.op(half);
    return has(op, trait::kFloat) && op != Op::FNeg && op != Op::FAbs;
  };
  const auto [low, high] = halves_of_word(function_, value);
  if (!is_computed(low) || !is_computed(high)) return {};
  const Choice halves = half_by_half(value);
  return halves ? halves : Choice{v_pack_b32_f16, {{low}, {high}}};
}

}  // namespace kiln::amd
