// What 16-bit floats add: conversions inside mixed-precision instructions, and sources read from upper halves.
#include <algorithm>

#include "isa/encoding/encode.h"
#include "isa/select/chooser.h"

namespace kiln::isa {

using namespace ir;
using enum Opcode;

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
  const auto opcode = function_[value].get<Opcode>(field::kOpcode);
  // An export may round either way.
  if (opcode == v_cvt_pkrtz_f16_f32 && into_half(arg(value, 1), v_fma_mixhi_f16)) {
    Choice lower = into_half(arg(value, 0), v_fma_mixlo_f16);
    lower.has_second = true;
    if (lower) return lower;
  }
  return on(opcode, function_.args(value));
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
bool Chooser::selects_halves(const Choice& choice) const {
  if (enc::info(choice.opcode).has(enc::kOpSel)) return true;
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

}  // namespace kiln::isa
