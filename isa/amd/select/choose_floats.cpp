// What a float instruction absorbs: signs of its operands, a product below a sum, a clamp or a scale of its result.
#include <algorithm>
#include <bit>
#include <cmath>

#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/choose.h"

namespace kiln::amd {
namespace {

using namespace ir;
using enum Opcode;

/// The negative of a sum or a product that nobody else wants.
Choice negated_through_sources(const LowView& low, Value value) {
  const Op op = low.op(value);
  if (low.is_exact(value) || (op != Op::FMul && op != Op::FAdd && op != Op::FFma)) return {};
  Choice choice = modifiable(low, value);
  if (!choice || choice.output_modifier != 0) return {};
  choice.sources[0].negated ^= true;
  if (op != Op::FMul) choice.sources[choice.count - 1].negated ^= true;
  return choice;
}

/// A product with other users is fused too, if they are all sums: it then takes no instruction of its own.
bool is_fusable_product(const LowView& low, Value addend) {
  const Source source = modified(low, addend);
  if (low.op(source.value) != Op::FMul || low.is_exact(source.value)) return false;
  return low.plan.placement[source.value].uses == low.plan.facts[source.value].uses_as_addend;
}

/// Where the chip has the unfused one, only that has short forms. It flushes denormals.
Opcode multiply_add_opcode(const LowView& low, Value value) {
  const bool may_round_twice = low.bits(value) == 32 && !low.is_exact(value) && !low.plan.keeps_denormals;
  return may_round_twice && low.plan.chip->has(v_mad_f32) ? v_mad_f32 : alu::row(Op::FFma).vector.of(low.bits(value));
}

/// The output modifier that multiplies by the factor, or 0.
uint8_t modifier_for(float factor) {
  constexpr std::array kScales{2.0F, 4.0F, 0.5F};
  const auto* scale = std::ranges::find(kScales, factor);
  return scale == kScales.end() ? 0 : static_cast<uint8_t>(scale - kScales.begin() + 1);
}

/// (x * 2) * y is the doubled x * y, where no instruction that makes x could do the doubling.
Choice scale_of_factor(const LowView& low, Value product) {
  const bool is_square = low.arg(product, 0) == low.arg(product, 1);
  for (uint32_t n = 0; n < 2; ++n) {
    const Value scaled = low.arg(product, n);
    if (low.op(scaled) != Op::FMul || !low.is_constant(low.arg(scaled, 1)) || low.is_exact(scaled)) continue;
    const Value x = low.arg(scaled, 0);
    if (low.plan.placement[scaled].uses != (is_square ? 2 : 1)) continue;
    if (has(low.op(x), trait::kAlu) && low.used_once(x)) continue;
    const auto factor = std::bit_cast<float>(low.constant(low.arg(scaled, 1)));
    Choice choice = choice_on(low, v_mul_f32, std::array{x, is_square ? x : low.arg(product, 1 - n)});
    choice.output_modifier = modifier_for(is_square ? factor * factor : factor);
    if (choice.output_modifier != 0) return choice;
  }
  return {};
}

}  // namespace

Choice for_sign(const LowView& low, Value value) {
  const Source source = modified(low, value);
  if (source.negated && !source.absolute && !low.is_exact(value) && low.arg(value, 0) == source.value) {
    if (const Choice negated = negated_through_sources(low, source.value)) return negated;
  }
  if (low.bits(value) == 64) return {v_max_f64, {source, source}};
  const uint32_t sign = 1U << (low.bits(value) - 1);
  const bool scalar = low.is_scalar(value);
  if (!source.absolute) return {scalar ? s_xor_b32 : v_xor_b32, {number(source.negated ? sign : 0), {source.value}}};
  if (source.negated) return {scalar ? s_or_b32 : v_or_b32, {number(sign), {source.value}}};
  return {scalar ? s_and_b32 : v_and_b32, {number(sign - 1), {source.value}}};
}

Choice unsigned_to_float(const LowView& low, Value value) {
  const Value x = low.arg(value, 0);
  if (low.bits(value) == 64) return {v_cvt_f64_u32, {{x}}};
  const Op op = low.op(x);
  constexpr std::array kBytes{v_cvt_f32_ubyte0, v_cvt_f32_ubyte1, v_cvt_f32_ubyte2, v_cvt_f32_ubyte3};
  if ((op == Op::And && low.is_constant(low.arg(x, 1), 255)) || (op == Op::UToU && low.bits(low.arg(x, 0)) == 8))
    return {kBytes[0], {{low.arg(x, 0)}}};
  if (op == Op::UShr && low.is_constant(low.arg(x, 1), 24)) return {kBytes[3], {{low.arg(x, 0)}}};
  if (op == Op::UBitField && low.is_constant(low.arg(x, 2), 8) && low.is_constant(low.arg(x, 1)) &&
      (low.constant(low.arg(x, 1)) & ~24U) == 0) {
    return {kBytes[low.constant(low.arg(x, 1)) / 8], {{low.arg(x, 0)}}};
  }
  return {v_cvt_f32_u32, {{x}}};
}

Choice multiply_add(const LowView& low, Value sum) {
  if (low.is_exact(sum)) return {};
  const std::array fusable{is_fusable_product(low, low.arg(sum, 0)), is_fusable_product(low, low.arg(sum, 1))};
  if (!fusable[0] && !fusable[1]) return {};
  const auto uses = [&](uint32_t n) { return low.plan.placement[modified(low, low.arg(sum, n)).value].uses; };
  const uint32_t taken = fusable[0] && (!fusable[1] || uses(0) < uses(1)) ? 0 : 1;
  const Source product = modified(low, low.arg(sum, taken));
  Choice choice = choice_on(low, multiply_add_opcode(low, sum),
                            std::array{low.arg(product.value, 0), low.arg(product.value, 1), low.arg(sum, 1 - taken)});
  for (uint32_t n = 0; n < 2 && product.absolute; ++n) choice.sources[n] = {choice.sources[n].value, false, true};
  choice.sources[low.is_constant(choice.sources[1].value) ? 1 : 0].negated ^= product.negated;
  return choice;
}

/// The choice for a float that only this user reads, if its instruction can still take result modifiers.
Choice modifiable(const LowView& low, Value value) {
  if (!low.used_once(value) || low.is_scalar(value) || low.op(value) == LowOp::Native) return {};
  const Choice choice = choose(low, value);
  const enc::OpcodeInfo& info = enc::info(choice.opcode);
  const enc::OperandShape result = info.destinations[0];
  const bool writes_own_size = result.is_float() && result.is_16_bit() == (low.bits(value) == 16);
  return writes_own_size && !choice.clamp && !info.has(enc::kMixed) ? choice : Choice{};
}

Choice clamp_result(const LowView& low, Value value) {
  const Value x = low.arg(value, 0);
  Choice choice = low.op(x) == Op::FSat ? Choice{} : modifiable(low, x);
  if (!choice) choice = choice_on(low, alu::row(Op::FMax).vector.of(low.bits(value)), std::array{x, x});
  choice.clamp = true;
  return choice;
}

/// The output modifier loses the sign of zero, and works only where denormals are flushed.
Choice scale_result(const LowView& low, Value value) {
  const Value x = low.arg(value, 0);
  if (low.bits(value) != 32 || low.is_exact(value) || low.plan.keeps_denormals) return {};
  if (!low.is_constant(low.arg(value, 1))) return scale_of_factor(low, value);
  const auto factor = std::bit_cast<float>(low.constant(low.arg(value, 1)));
  const uint8_t modifier = modifier_for(std::fabs(factor));
  const bool scales_again = low.op(x) == Op::FMul && low.is_constant(low.arg(x, 1));
  if (modifier == 0 || scales_again || low.op(x) == Op::FSat) return {};
  Choice choice = factor < 0 ? negated_through_sources(low, x) : modifiable(low, x);
  if (choice.output_modifier != 0) return {};
  choice.output_modifier = choice ? modifier : 0;
  return choice;
}

/// A clamp between constants. The median turns NaN into the lower bound, so the maximum must come first.
Choice median(const LowView& low, Value value) {
  const Value inner = low.arg(value, 0);
  if (low.bits(value) != 32 || low.is_exact(value) || !low.absorbs(inner, Op::FMax) || low.is_exact(inner)) return {};
  const std::array bounds{low.arg(inner, 1), low.arg(value, 1)};
  if (!low.is_constant(bounds[0]) || !low.is_constant(bounds[1])) return {};
  if (!(std::bit_cast<float>(low.constant(bounds[0])) <= std::bit_cast<float>(low.constant(bounds[1])))) return {};
  return choice_on(low, v_med3_f32, std::array{low.arg(inner, 0), bounds[0], bounds[1]});
}

/// A normal number has just one pattern of bits. While denormals are flushed, all floats without an exponent are zero.
bool is_decided_by_bits(const LowView& low, Value comparison) {
  const Value other = low.arg(comparison, 1);
  if (low.bits(other) != 32 || !low.is_constant(other)) return false;
  if (low.is_constant(other, 0)) return !low.plan.keeps_denormals;
  return std::isnormal(std::bit_cast<float>(low.constant(other)));
}

}  // namespace kiln::amd
