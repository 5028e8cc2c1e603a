#include "isa/amd/select/wide_scalars.h"

#include <algorithm>

#include "isa/amd/select/choose.h"

namespace kiln::amd {
namespace {

using namespace ir;

bool is_private(const LowView& low, Value value, Op op) { return low.op(value) == op && low.used_once(value); }

/// The comparison in `x < y ? 1 : 0`, or kNone.
Value counted_comparison(const LowView& low, Value value) {
  const bool is_such = is_boolean_as_number(low.function, value) && low.op(low.arg(value, 0)) == Op::ULt;
  return is_such ? low.arg(value, 0) : kNone;
}

/// The operand beside the known one, or kNone if the operation has no such.
Value other_operand(const LowView& low, Value operation, Value known) {
  if (low.arg(operation, 0) == known) return low.arg(operation, 1);
  return low.arg(operation, 1) == known ? low.arg(operation, 0) : kNone;
}

std::optional<WideOperation> as_wide_sum(const LowView& low, Value highs, Value carry) {
  const Value test = counted_comparison(low, carry);
  if (test == kNone || low.op(low.arg(test, 0)) != Op::IAdd) return {};
  const Value sum = low.arg(test, 0);
  if (other_operand(low, sum, low.arg(test, 1)) == kNone) return {};
  return {{Opcode::s_add_nc_u64, {low.arg(sum, 0), low.arg(highs, 0), low.arg(sum, 1), low.arg(highs, 1)}}};
}

std::optional<WideOperation> as_wide_difference(const LowView& low, Value highs, Value borrow) {
  const Value test = counted_comparison(low, borrow);
  if (test == kNone) return {};
  return {{Opcode::s_sub_nc_u64, {low.arg(test, 0), low.arg(highs, 0), low.arg(test, 1), low.arg(highs, 1)}}};
}

/// `x0 * y1 + x1 * y0 + umul_high(x0, y0)`.
std::optional<WideOperation> as_wide_product(const LowView& low, Value crossed, Value overflow) {
  if (low.op(overflow) != Op::UMulHigh) return {};
  const Value x = low.arg(overflow, 0);
  const Value y = low.arg(overflow, 1);
  for (uint32_t n = 0; n < 2; ++n) {
    const Value with_x = low.arg(crossed, n);
    const Value with_y = low.arg(crossed, 1 - n);
    if (!is_private(low, with_x, Op::IMul) || !is_private(low, with_y, Op::IMul)) break;
    const std::array words{x, other_operand(low, with_y, y), y, other_operand(low, with_x, x)};
    if (words[1] != kNone && words[3] != kNone) return {{Opcode::s_mul_u64, words}};
  }
  return {};
}

std::optional<WideOperation> as_wide_operation(const LowView& low, Value high) {
  if (low.op(high) == Op::ISub && is_private(low, low.arg(high, 0), Op::ISub))
    return as_wide_difference(low, low.arg(high, 0), low.arg(high, 1));
  for (uint32_t n = 0; n < 2 && low.op(high) == Op::IAdd; ++n) {
    if (!is_private(low, low.arg(high, n), Op::IAdd)) continue;
    if (const auto sum = as_wide_sum(low, low.arg(high, n), low.arg(high, 1 - n))) return sum;
    if (const auto product = as_wide_product(low, low.arg(high, n), low.arg(high, 1 - n))) return product;
  }
  return {};
}

}  // namespace

std::optional<WideOperation> match_wide_operation(const Plan& plan, Value high) {
  if (!plan.is_scalar(high)) return {};
  const LowView low{plan, *plan.function};
  const std::optional<WideOperation> operation = as_wide_operation(low, high);
  // To move constants into pairs would cost what the instruction saves.
  const auto is_in_sgpr = [&](Value word) { return low.is_scalar(word) && !low.is_constant(word); };
  return operation && std::ranges::all_of(operation->words, is_in_sgpr) ? operation : std::nullopt;
}

}  // namespace kiln::amd
