// Integer forms: two operations in one instruction, and the faster multiplier where 24 bits are enough.
#include <algorithm>
#include <bit>

#include "isa/amd/encoding/encode.h"
#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/chooser.h"

namespace kiln::amd {

using namespace ir;
using enum Opcode;

Choice Chooser::for_extension(Value value) const {
  const Source source{arg(value, 0)};
  const uint32_t width = bits(source.value);
  if (function_.op(value) == Op::UToU)
    return {plan_.is_scalar(value) ? s_and_b32 : v_and_b32, {number((1U << width) - 1), source}};
  if (plan_.is_scalar(value)) return {width == 8 ? s_sext_i32_i8 : s_sext_i32_i16, {source}};
  return {v_bfe_i32, {source, number(0), number(width)}};
}

Choice Chooser::integer_median(Value value) const {
  const bool is_min = function_.op(value) == Op::IMin;
  const Value inner = arg(value, 0);
  if (!absorbs(inner, is_min ? Op::IMax : Op::IMin)) return {};
  const std::array bounds{arg(is_min ? inner : value, 1), arg(is_min ? value : inner, 1)};
  const bool ordered = function_.is_constant(bounds[0]) && function_.is_constant(bounds[1]) &&
                       static_cast<int32_t>(constant(bounds[0])) <= static_cast<int32_t>(constant(bounds[1]));
  return ordered ? on(v_med3_i32, std::array{arg(inner, 0), bounds[0], bounds[1]}) : Choice{};
}

/// How many of a word's low bits may be set.
uint32_t Chooser::significant_bits(Value value, int depth) const {
  const auto of = [&](uint32_t n) { return significant_bits(arg(value, n), depth - 1); };
  const auto amount = [&](uint32_t n, uint32_t otherwise) {
    return function_.is_constant(arg(value, n)) ? constant(arg(value, n)) & 31 : otherwise;
  };
  if (function_.is_constant(value)) return std::bit_width(constant(value));
  if (depth == 0 || bits(value) != 32) return 32;
  switch (function_.op(value)) {
    case LowOp::VectorArgument:
      return function_[value].get(field::kWidth) != 0 ? function_[value].get(field::kWidth) : 32;
    case LowOp::LaneIndex: return 6;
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
bool Chooser::narrow_product(Value product) const {
  return significant_bits(arg(product, 1)) <= 24 && significant_bits(arg(product, 0)) <= 24;
}

/// A product with one more than a power of two.
Choice Chooser::shift_and_add(Value product) const {
  const uint32_t power = function_.is_constant(arg(product, 1)) ? constant(arg(product, 1)) - 1 : 0;
  return std::has_single_bit(power)
             ? Choice{v_lshl_add_u32, {{arg(product, 0)}, number(std::countr_zero(power)), {arg(product, 0)}}}
             : Choice{};
}

Choice Chooser::dot_product(Value dot, Source addend) const {
  const Opcode opcode = alu::row(function_.op(dot)).vector.word;
  if (plan_.chip->has(opcode)) return {opcode, {{arg(dot, 0)}, {arg(dot, 1)}, addend}};
  return {v_dot4_i32_iu8, {{arg(dot, 0)}, {arg(dot, 1)}, addend}};
}

Choice Chooser::integer_sum(Value sum) const {
  for (uint32_t n = 0; n < 2; ++n) {
    const Value part = arg(sum, n);
    const Source other{arg(sum, 1 - n)};
    if (absorbs(part, Op::IMul) && narrow_product(part))
      return {v_mad_u32_u24, {{arg(part, 0)}, {arg(part, 1)}, other}};
    const bool is_dot = absorbs(part, Op::IDot4) || absorbs(part, Op::UDot4);
    if (is_dot) return dot_product(part, other);
    const bool is_narrow =
        absorbs(part, LowOp::Native) && function_[part].get<Opcode>(low_field::kOpcode) == v_mul_i32_i24;
    if (is_narrow) return {v_mad_i32_i24, {{arg(part, 0)}, {arg(part, 1)}, other}};
    if (absorbs(part, Op::BitCount)) return {v_bcnt_u32_b32, {{arg(part, 0)}, other}};
    if (absorbs(part, Op::Select) && is_boolean_as_number(function_, part)) {
      const bool adds_two = absorbs(other.value, Op::IAdd);
      return {v_add_co_ci_u32,
              {adds_two ? Source{arg(other.value, 1)} : number(0),
               adds_two ? Source{arg(other.value, 0)} : other,
               {arg(part, 0)}}};
    }
  }
  return {};
}

/// A scalar operation too may go into a vector instruction, whose constant bus then carries both its operands.
bool Chooser::absorbs_scalar(Value inner, Op op, Value other) const {
  return function_.op(inner) == op && used_once(inner) && !plan_.facts[inner].hoisted && !plan_.is_scalar(other) &&
         (plan_.chip->constant_bus_limit >= 2 || function_.is_constant(arg(inner, 1))) &&
         !scalar_increment(plan_, inner);
}

Choice Chooser::fuse(Value value) const {
  for (const alu::Fusion& fusion : alu::kFusions) {
    if (fusion.outer != function_.op(value) || bits(value) == 64 || !plan_.chip->has(fusion.opcode.word)) continue;
    for (uint32_t n = 0; n < (fusion.inner_is_first ? 1 : 2); ++n) {
      const Value inner = arg(value, n);
      if (!absorbs(inner, fusion.inner) && !absorbs_scalar(inner, fusion.inner, arg(value, 1 - n))) continue;
      return on(fusion.opcode.of(bits(value)), std::array{arg(inner, 0), arg(inner, 1), arg(value, 1 - n)});
    }
  }
  return {};
}

}  // namespace kiln::amd
