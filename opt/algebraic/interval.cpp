#include "opt/algebraic/interval.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/evaluate.h"
#include "opt/algebraic/facts.h"

namespace kiln::opt::rules {
namespace {

using namespace ir;

constexpr float kInfinite = Interval::kInfinite;
constexpr float kLargestInteger = 0x1p64F;

/// A sum or a product of two bounds, rounded and flushed as the shader's own will be.
float at_bounds(Op op, float x, float y, FloatMode mode) {
  if (mode.is_plain()) return op == Op::FAdd ? x + y : x * y;
  const uint64_t bits =
      evaluate(op, k32, {{{k32, std::bit_cast<uint32_t>(x)}, {k32, std::bit_cast<uint32_t>(y)}}}, mode);
  return std::bit_cast<float>(static_cast<uint32_t>(bits));
}

/// Of the results at the operands' bounds, between which all others lie because rounding is monotonic.
Interval hull(std::initializer_list<float> corners, bool may_be_nan) {
  if (std::any_of(corners.begin(), corners.end(), [](float corner) { return std::isnan(corner); })) return {};
  return {std::min(corners), std::max(corners), may_be_nan};
}

Interval negation(Interval a) { return {-a.high, -a.low, a.may_be_nan}; }

Interval magnitude(Interval a) { return {std::max({a.low, -a.high, 0.0F}), std::max(-a.low, a.high), a.may_be_nan}; }

Interval square(Interval a, FloatMode mode) {
  const Interval size = magnitude(a);
  return {at_bounds(Op::FMul, size.low, size.low, mode), at_bounds(Op::FMul, size.high, size.high, mode), a.may_be_nan};
}

Interval product(Interval a, Interval b, FloatMode mode) {
  // Zero times infinity is NaN, which the bounds need not hold.
  const auto times = [&](float x, float y) { return x == 0 || y == 0 ? 0 : at_bounds(Op::FMul, x, y, mode); };
  return hull({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)},
              !a.is_finite() || !b.is_finite());
}

Interval sum(Interval a, Interval b, FloatMode mode) {
  const bool infinities_may_cancel =
      (a.low == -kInfinite && b.high == kInfinite) || (a.high == kInfinite && b.low == -kInfinite);
  return hull({at_bounds(Op::FAdd, a.low, b.low, mode), at_bounds(Op::FAdd, a.high, b.high, mode)},
              a.may_be_nan || b.may_be_nan || infinities_may_cancel);
}

/// Beside a NaN, the minimum is the other operand, however large that is.
Interval minimum(Interval a, Interval b) {
  float high = std::min(a.high, b.high);
  if (a.may_be_nan) high = std::max(high, b.high);
  if (b.may_be_nan) high = std::max(high, a.high);
  return {std::min(a.low, b.low), high, a.may_be_nan && b.may_be_nan};
}

}  // namespace

Interval interval_of(const Function& function, Value value, int depth) {
  const Inst& inst = function[value];
  if (inst.type != k32) return {};
  if (inst.op == Op::Const) return hull({std::bit_cast<float>(static_cast<uint32_t>(inst.imm))}, false);
  if (depth == 0) return {};
  const auto operand = [&](uint32_t n) { return interval_of(function, function.arg(value, n), depth - 1); };
  const FloatMode mode = function.float_mode;
  switch (inst.op) {
    case Op::FSat: return {0, 1, false};
    case Op::FFract: return {0, 1, !operand(0).is_finite()};
    case Op::FSign: return {-1, 1, operand(0).may_be_nan};
    case Op::FSinTurns:
    case Op::FCosTurns: return {-1, 1, !operand(0).is_finite()};
    case Op::FExp2: return {0, kInfinite, operand(0).may_be_nan};
    case Op::FSqrt: {
      const Interval a = operand(0);
      return {0, kInfinite, a.may_be_nan || a.low < 0};
    }
    case Op::UToF: return {0, static_cast<float>(possible_ones(function, function.arg(value, 0))), false};
    case Op::IToF: return {-kLargestInteger, kLargestInteger, false};
    case Op::FAbs: return magnitude(operand(0));
    case Op::FNeg: return negation(operand(0));
    case Op::FMul:
      return function.arg(value, 0) == function.arg(value, 1) ? square(operand(0), mode)
                                                              : product(operand(0), operand(1), mode);
    case Op::FAdd: {
      const Interval a = operand(0);
      return a.may_be_nan && a.low == -kInfinite && a.high == kInfinite ? a : sum(a, operand(1), mode);
    }
    case Op::Select: {
      const Interval a = operand(1);
      const Interval b = operand(2);
      return hull({a.low, a.high, b.low, b.high}, a.may_be_nan || b.may_be_nan);
    }
    case Op::FMin: return minimum(operand(0), operand(1));
    case Op::FMax: return negation(minimum(negation(operand(0)), negation(operand(1))));
    default: return {};
  }
}

}  // namespace kiln::opt::rules
