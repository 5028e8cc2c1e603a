// Integer forms: two operations in one instruction, and the faster multiplier where 24 bits are enough.
#include <algorithm>
#include <bit>

#include "isa/amd/encoding/encode.h"
#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/choose.h"
#include "isa/amd/select/lanes.h"
#include "opt/algebraic/known_bits.h"

namespace kiln::amd {
namespace {

using namespace ir;
using enum Opcode;

bool fits_24_bits(const LowView& low, Value word) { return significant_bits(low, word) <= 24; }
bool fits_24_signed_bits(const LowView& low, Value word) { return opt::signed_width(low.function, word) <= 24; }

/// The instructions of the 24-bit multiplier, which is four times as fast.
struct NarrowProduct {
  Opcode multiply = s_nop;
  Opcode multiply_add = s_nop;
};

NarrowProduct narrow_product(const LowView& low, Value product) {
  const Value x = low.arg(product, 0);
  const Value y = low.arg(product, 1);
  const uint32_t bits = significant_bits(low, y);
  if (bits <= 24 && fits_24_bits(low, x)) return {v_mul_u32_u24, v_mad_u32_u24};
  const bool is_signed = (bits < 24 || fits_24_signed_bits(low, y)) && fits_24_signed_bits(low, x);
  return is_signed ? NarrowProduct{v_mul_i32_i24, v_mad_i32_i24} : NarrowProduct{};
}

/// A product of two bytes is better left alone where it can select them itself.
Choice sum_with_product(const LowView& low, Value product, Source addend) {
  const auto is_selected = [&](Value factor) {
    return low.used_once(factor) && !low.is_scalar(factor) && as_part(low, factor).part.bytes != 0;
  };
  if (std::ranges::all_of(low.function.args(product), is_selected) &&
      enc::has_form(*low.plan.chip, v_mul_u32_u24, enc::Form::Sdwa))
    return {};
  return {narrow_product(low, product).multiply_add, {{low.arg(product, 0)}, {low.arg(product, 1)}, addend}};
}

/// `max(min(a, b), min(max(a, b), c))`, or the same with the two exchanged.
Choice middle_of_three(const LowView& low, Value value, Op opposite, Opcode opcode) {
  for (uint32_t n = 0; n < 4; ++n) {
    const Value pair = low.arg(value, n / 2);
    const Value rest = low.arg(value, 1 - n / 2);
    if (low.op(pair) != opposite || low.op(rest) != opposite) break;
    const Value twin = low.arg(rest, n % 2);
    if (low.op(twin) == low.op(value) && std::ranges::equal(low.function.args(twin), low.function.args(pair)))
      return choice_on(low, opcode, std::array{low.arg(pair, 0), low.arg(pair, 1), low.arg(rest, 1 - n % 2)});
  }
  return {};
}

/// Whether the value is the mask of the lanes below its own, in one word of a ballot, however it is spelled.
bool is_mask_of_lower_lanes(const LowView& low, Value value, uint32_t word) {
  for (uint32_t lane = 0; lane < low.plan.wave_size; ++lane) {
    const uint64_t expected = ((uint64_t{1} << lane) - 1) >> 32 * word & UINT32_MAX;
    if (value_in_lane(low.function, value, lane) != expected) return false;
  }
  return true;
}

/// A scalar operation too may go into a vector instruction, whose constant bus then carries both its operands.
bool absorbs_scalar(const LowView& low, Value inner, Op op, Value other) {
  const bool stays_beside = !low.plan.placement[inner].hoisted || low.plan.placement[other].hoisted;
  return low.op(inner) == op && low.used_once(inner) && stays_beside && !low.is_scalar(other) &&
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
  const Op op = low.op(value);
  const bool is_min = op == Op::IMin || op == Op::UMin;
  const bool is_signed = op == Op::IMin || op == Op::IMax;
  const Op opposite = is_signed ? (is_min ? Op::IMax : Op::IMin) : (is_min ? Op::UMax : Op::UMin);
  const Opcode opcode = is_signed ? v_med3_i32 : v_med3_u32;
  if (const Choice middle = middle_of_three(low, value, opposite, opcode)) return middle;
  const Value inner = low.arg(value, 0);
  if (!low.absorbs(inner, opposite)) return {};
  const std::array bounds{low.arg(is_min ? inner : value, 1), low.arg(is_min ? value : inner, 1)};
  const uint32_t bias = is_signed ? 1U << 31 : 0;
  const bool ordered = low.is_constant(bounds[0]) && low.is_constant(bounds[1]) &&
                       low.constant(bounds[0]) + bias <= low.constant(bounds[1]) + bias;
  return ordered ? choice_on(low, opcode, std::array{low.arg(inner, 0), bounds[0], bounds[1]}) : Choice{};
}

uint32_t significant_bits(const LowView& low, Value value) {
  return std::bit_width(opt::known_bits(low.function, value, opt::Effort::Thorough).most);
}

Choice integer_product(const LowView& low, Value product) {
  // A product with one more than a power of two is a shift and an addition.
  const Source x{low.arg(product, 0)};
  const uint32_t power = low.is_constant(low.arg(product, 1)) ? low.constant(low.arg(product, 1)) - 1 : 0;
  if (std::has_single_bit(power)) return {v_lshl_add_u32, {x, number(std::countr_zero(power)), x}};
  return {narrow_product(low, product).multiply, {x, {low.arg(product, 1)}}};
}

Choice high_product(const LowView& low, Value product) {
  const bool is_narrow = fits_24_bits(low, low.arg(product, 1)) && fits_24_bits(low, low.arg(product, 0));
  return is_narrow ? choice_on(low, v_mul_hi_u32_u24, low.function.args(product)) : Choice{};
}

Choice count_of_bits(const LowView& low, Value count, Source addend) {
  const Value bits = low.arg(count, 0);
  for (uint32_t n = 0; n < 2 && low.op(bits) == Op::And; ++n) {
    const Source other{low.arg(bits, 1 - n)};
    if (is_mask_of_lower_lanes(low, low.arg(bits, n), 0)) return {v_mbcnt_lo_u32_b32, {other, addend}};
    if (is_mask_of_lower_lanes(low, low.arg(bits, n), 1)) return {v_mbcnt_hi_u32_b32, {other, addend}};
  }
  return {v_bcnt_u32_b32, {{bits}, addend}};
}

Choice integer_difference(const LowView& low, Value difference) {
  const Source x{low.arg(difference, 0)};
  const Value y = low.arg(difference, 1);
  if (low.absorbs(y, Op::Select) && is_boolean_as_number(low.function, y)) {
    const bool takes_two = low.absorbs(x.value, Op::ISub);
    const Source borrow{low.arg(y, 0)};
    if (takes_two) return {v_sub_co_ci_u32, {{low.arg(x.value, 0)}, {low.arg(x.value, 1)}, borrow}};
    return {v_sub_co_ci_u32, {x, number(0), borrow}};
  }
  const bool is_multiple = low.absorbs(y, Op::IMul) && low.is_constant(low.arg(y, 1));
  if (!is_multiple || low.constant(low.arg(y, 1)) >> 23 != 0 || !fits_24_signed_bits(low, low.arg(y, 0))) return {};
  return {v_mad_i32_i24, {{low.arg(y, 0)}, number(0 - low.constant(low.arg(y, 1))), x}};
}

Choice dot_product(const LowView& low, Value dot, Source addend) {
  const Opcode opcode = alu::row(low.op(dot)).vector.word;
  if (low.plan.chip->has(opcode)) return {opcode, {{low.arg(dot, 0)}, {low.arg(dot, 1)}, addend}};
  return {v_dot4_i32_iu8, {{low.arg(dot, 0)}, {low.arg(dot, 1)}, addend}};
}

Choice integer_sum(const LowView& low, Value sum) {
  if (low.plan.facts[sum].carry != kNone) return choice_on(low, v_add_co_u32, low.function.args(sum));
  for (uint32_t n = 0; n < 2; ++n) {
    const Value part = low.arg(sum, n);
    const Source other{low.arg(sum, 1 - n)};
    if (const Choice fused = low.absorbs(part, Op::IMul) ? sum_with_product(low, part, other) : Choice{}) return fused;
    const bool is_dot = low.absorbs(part, Op::IDot4) || low.absorbs(part, Op::UDot4);
    if (is_dot) return dot_product(low, part, other);
    if (low.absorbs(part, Op::BitCount)) return count_of_bits(low, part, other);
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
  if (!alu::kCanFuse[static_cast<size_t>(low.op(value))]) return {};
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
