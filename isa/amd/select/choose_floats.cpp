// What a float instruction absorbs: signs of its operands, a product below a sum, a clamp or a scale of its result.
#include <algorithm>
#include <bit>

#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/chooser.h"

namespace kiln::amd {

using namespace ir;
using enum Opcode;

Source Chooser::modified(Value value) const {
  Source source{value};
  for (;; source.value = arg(source.value, 0)) {
    const Op op = function_.op(source.value);
    if (op != Op::FNeg && op != Op::FAbs) return source;
    source.negated ^= op == Op::FNeg && !source.absolute;
    source.absolute |= op == Op::FAbs;
  }
}

Choice Chooser::for_sign(Value value) const {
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

Choice Chooser::unsigned_to_float(Value x) const {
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
bool Chooser::is_fusable_product(Value addend) const {
  const Source source = modified(addend);
  if (function_.op(source.value) != Op::FMul || is_exact(source.value)) return false;
  return plan_.facts[source.value].uses == plan_.facts[source.value].uses_as_addend;
}

/// Where the chip has the unfused one, only that has short forms. It flushes denormals.
Opcode Chooser::multiply_add_opcode(Value value) const {
  const bool may_round_twice = bits(value) == 32 && !is_exact(value) && !plan_.keeps_denormals;
  return may_round_twice && plan_.chip->has(v_mad_f32) ? v_mad_f32 : alu::row(Op::FFma).vector.of(bits(value));
}

Choice Chooser::multiply_add(Value sum) const {
  if (is_exact(sum)) return {};
  const std::array fusable{is_fusable_product(arg(sum, 0)), is_fusable_product(arg(sum, 1))};
  if (!fusable[0] && !fusable[1]) return {};
  const auto uses = [&](uint32_t n) { return plan_.facts[modified(arg(sum, n)).value].uses; };
  const uint32_t taken = fusable[0] && (!fusable[1] || uses(0) < uses(1)) ? 0 : 1;
  const Source product = modified(arg(sum, taken));
  Choice choice =
      on(multiply_add_opcode(sum), std::array{arg(product.value, 0), arg(product.value, 1), arg(sum, 1 - taken)});
  for (uint32_t n = 0; n < 2 && product.absolute; ++n) choice.sources[n] = {choice.sources[n].value, false, true};
  choice.sources[function_.is_constant(choice.sources[1].value) ? 1 : 0].negated ^= product.negated;
  return choice;
}

/// The choice for a float that only this user reads, if its instruction can still take result modifiers.
Choice Chooser::modifiable(Value value) const {
  if (!used_once(value) || plan_.is_scalar(value) || function_.op(value) == LowOp::Native) return {};
  const Choice choice = choose(value);
  const enc::OperandShape result = enc::info(choice.opcode).destinations[0];
  return result.is_float() && result.is_16_bit() == (bits(value) == 16) && !choice.clamp &&
                 !enc::info(choice.opcode).has(enc::kMixed)
             ? choice
             : Choice{};
}

Choice Chooser::clamp_result(Value value) const {
  Choice choice = function_.op(arg(value, 0)) == Op::FSat ? Choice{} : modifiable(arg(value, 0));
  if (!choice) choice = on(alu::row(Op::FMax).vector.of(bits(value)), std::array{arg(value, 0), arg(value, 0)});
  choice.clamp = true;
  return choice;
}

/// The output modifier loses the sign of zero, and works only where denormals are flushed.
Choice Chooser::scale_result(Value value) const {
  constexpr std::array kScales{2.0F, 4.0F, 0.5F};
  const Value x = arg(value, 0);
  if (bits(value) != 32 || is_exact(value) || plan_.keeps_denormals || !function_.is_constant(arg(value, 1))) return {};
  const auto* scale = std::find(kScales.begin(), kScales.end(), std::bit_cast<float>(constant(arg(value, 1))));
  const bool scales_again = function_.op(x) == Op::FMul && function_.is_constant(arg(x, 1));
  Choice choice = scale == kScales.end() || scales_again || function_.op(x) == Op::FSat ? Choice{} : modifiable(x);
  if (choice.output_modifier != 0) return {};
  choice.output_modifier = choice ? static_cast<uint8_t>(scale - kScales.begin() + 1) : 0;
  return choice;
}

/// A clamp between constants. The median turns NaN into the lower bound, so the maximum must come first.
Choice Chooser::median(Value value) const {
  const Value inner = arg(value, 0);
  if (bits(value) != 32 || is_exact(value) || !absorbs(inner, Op::FMax) || is_exact(inner)) return {};
  const std::array bounds{arg(inner, 1), arg(value, 1)};
  if (!function_.is_constant(bounds[0]) || !function_.is_constant(bounds[1])) return {};
  if (!(std::bit_cast<float>(constant(bounds[0])) <= std::bit_cast<float>(constant(bounds[1])))) return {};
  return on(v_med3_f32, std::array{arg(inner, 0), bounds[0], bounds[1]});
}

}  // namespace kiln::amd
