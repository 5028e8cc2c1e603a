// Integer forms: two operations in one instruction, and the faster multiplier where 24 bits are enough.
#include <algorithm>
#include <bit>

#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/choose.h"

namespace kiln::amd {
namespace {

using namespace ir;
using enum Opcode;

/// The 24-bit multiplier is four times as fast.
bool narrow_product(const LowView& low, Value product) {
  return significant_bits(low, low.arg(product, 1)) <= 24 && significant_bits(low, low.arg(product, 0)) <= 24;
}

/// A scalar operation too may go into a vector instruction, whose constant bus then carries both its operands.
bool absorbs_scalar(const LowView& low, Value inner, Op op, Value other) {
  return low.op(inner) == op && low.used_once(inner) && !low.plan.placement[inner].hoisted && !low.is_scalar(other) &&
         (low.plan.chip->constant_bus_limit >= 2 || low.is_constant(low.arg(inner, 1))) &&
         !scalar_increment(low.plan, inner);
}

}  // namespace

Choice for_extension(const LowView& low, Value value) {
  const Source source{low.arg(value, 0)};
  const uint32_t width = low.bits(source.value);
  if (low.op(value) == Op::UToU)
    return {low.is_scalar(value) ? s_and_b32 : v_and_b32, {number((1U << width) - 1), source}};
  if (low.is_scalar(value)) return {width == 8 ? s_sext_i32_i8 : s_sext_i32_i16, {source}};
  return {v_bfe_i32, {source, number(0), number(width)}};
}

Choice integer_median(const LowView& low, Value value) {
  const bool is_min = low.op(value) == Op::IMin;
  const Value inner = low.arg(value, 0);
  if (!low.absorbs(inner, is_min ? Op::IMax : Op::IMin)) return {};
  const std::array bounds{low.arg(is_min ? inner : value, 1), low.arg(is_min ? value : inner, 1)};
  const bool ordered = low.is_constant(bounds[0]) && low.is_constant(bounds[1]) &&
                       static_cast<int32_t>(low.constant(bounds[0])) <= static_cast<int32_t>(low.constant(bounds[1]));
  return ordered ? choice_on(low, v_med3_i32, std::array{low.arg(inner, 0), bounds[0], bounds[1]}) : Choice{};
}

/// How many of a word's low bits may be set.
uint32_t significant_bits(const LowView& low, Value value, int depth) {
  const auto of = [&](uint32_t n) { return significant_bits(low, low.arg(value, n), depth - 1); };
  const auto amount = [&](uint32_t n, uint32_t otherwise) {
    return low.is_constant(low.arg(value, n)) ? low.constant(low.arg(value, n)) & 31 : otherwise;
  };
  if (low.is_constant(value)) return std::bit_width(low.constant(value));
  if (depth == 0 || low.bits(value) != 32) return 32;
  switch (low.op(value)) {
    case LowOp::VectorArgument:
      return low.function[value].get(field::kWidth) != 0 ? low.function[value].get(field::kWidth) : 32;
    case LowOp::LaneIndex: return 6;
    case Op::UToU: return std::min(low.bits(low.arg(value, 0)), 32U);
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

Choice integer_product(const LowView& low, Value product) {
  // A product with one more than a power of two is a shift and an addition.
  const Source x{low.arg(product, 0)};
  const uint32_t power = low.is_constant(low.arg(product, 1)) ? low.constant(low.arg(product, 1)) - 1 : 0;
  if (std::has_single_bit(power)) return {v_lshl_add_u32, {x, number(std::countr_zero(power)), x}};
  return narrow_product(low, product) ? choice_on(low, v_mul_u32_u24, low.function.args(product)) : Choice{};
}

Choice dot_product(const LowView& low, Value dot, Source addend) {
  const Opcode opcode = alu::row(low.op(dot)).vector.word;
  if (low.plan.chip->has(opcode)) return {opcode, {{low.arg(dot, 0)}, {low.arg(dot, 1)}, addend}};
  return {v_dot4_i32_iu8, {{low.arg(dot, 0)}, {low.arg(dot, 1)}, addend}};
}

Choice integer_sum(const LowView& low, Value sum) {
  for (uint32_t n = 0; n < 2; ++n) {
    const Value part = low.arg(sum, n);
    const Source other{low.arg(sum, 1 - n)};
    if (low.absorbs(part, Op::IMul) && narrow_product(low, part))
      return {v_mad_u32_u24, {{low.arg(part, 0)}, {low.arg(part, 1)}, other}};
    const bool is_dot = low.absorbs(part, Op::IDot4) || low.absorbs(part, Op::UDot4);
    if (is_dot) return dot_product(low, part, other);
    const bool is_narrow =
        low.absorbs(part, LowOp::Native) && low.function[part].get<Opcode>(low_field::kOpcode) == v_mul_i32_i24;
    if (is_narrow) return {v_mad_i32_i24, {{low.arg(part, 0)}, {low.arg(part, 1)}, other}};
    if (low.absorbs(part, Op::BitCount)) return {v_bcnt_u32_b32, {{low.arg(part, 0)}, other}};
    if (low.absorbs(part, Op::Select) && is_boolean_as_number(low.function, part)) {
      const bool adds_two = low.absorbs(other.value, Op::IAdd);
      return {v_add_co_ci_u32,
              {adds_two ? Source{low.arg(other.value, 1)} : number(0),
               adds_two ? Source{low.arg(other.value, 0)} : other,
               {low.arg(part, 0)}}};
    }
  }
  return {};
}

Choice fuse(const LowView& low, Value value) {
  for (const alu::Fusion& fusion : alu::kFusions) {
    if (fusion.outer != low.op(value) || low.bits(value) == 64 || !low.plan.chip->has(fusion.opcode.word)) continue;
    for (uint32_t n = 0; n < (fusion.inner_is_first ? 1 : 2); ++n) {
      const Value inner = low.arg(value, n);
      if (!low.absorbs(inner, fusion.inner) && !absorbs_scalar(low, inner, fusion.inner, low.arg(value, 1 - n)))
        continue;
      return choice_on(low, fusion.opcode.of(low.bits(value)),
                       std::array{low.arg(inner, 0), low.arg(inner, 1), low.arg(value, 1 - n)});
    }
  }
  return {};
}

}  // namespace kiln::amd
