#include "opt/bounds.h"

#include <algorithm>

#include "opt/algebraic/known_bits.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// How many operands are looked at for one value: enough for the constants of a switch with a dozen cases.
constexpr int kOperandsSeen = 24;
constexpr int64_t kWordRange = int64_t{1} << 32;

/// A word is one of the numbers from `low` to `high`, modulo 2^32.
struct Bounds {
  int64_t low = 0;
  int64_t high = kWordRange - 1;
};

/// The same words as signed or as unsigned numbers. They are all of those if the bounds enclose the place of the wrap.
Bounds read_as(Bounds bounds, bool is_signed) {
  const int64_t least = is_signed ? INT32_MIN : 0;
  const int64_t low = ((bounds.low - least) & (kWordRange - 1)) + least;
  const int64_t high = low + (bounds.high - bounds.low);
  return high < least + kWordRange ? Bounds{low, high} : Bounds{least, least + kWordRange - 1};
}

Bounds bounds_of(const Function& function, Value value, int& budget);

Bounds bounds_of_any(const Function& function, std::span<const Value> values, int& budget) {
  Bounds all = bounds_of(function, values[0], budget);
  for (Value value : values.subspan(1)) {
    const Bounds one = bounds_of(function, value, budget);
    all = {std::min(all.low, one.low), std::max(all.high, one.high)};
  }
  return all;
}

Bounds bounds_of(const Function& function, Value value, int& budget) {
  const Inst& inst = function[value];
  if (inst.op == Op::Const) return {static_cast<int32_t>(inst.imm), static_cast<int32_t>(inst.imm)};
  const auto operand = [&](uint32_t n) { return bounds_of(function, function.arg(value, n), budget); };
  budget -= static_cast<int>(inst.arg_count);
  if (budget < 0) return {};
  switch (inst.op) {
    case Op::IAdd: {
      const Bounds a = operand(0);
      const Bounds b = operand(1);
      return {a.low + b.low, a.high + b.high};
    }
    case Op::UMin:
    case Op::UMax:
    case Op::IMin:
    case Op::IMax: {
      const bool is_signed = inst.op == Op::IMin || inst.op == Op::IMax;
      const Bounds a = read_as(operand(0), is_signed);
      const Bounds b = read_as(operand(1), is_signed);
      if (inst.op == Op::UMin || inst.op == Op::IMin) return {std::min(a.low, b.low), std::min(a.high, b.high)};
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    }
    case Op::Select: return bounds_of_any(function, function.args(value).subspan(1), budget);
    case Op::Phi:
      // The second operand of a loop's phi is not there yet while the loop is being built.
      if (function.op(join_of(function, value)) == Op::Loop) return {};
      return bounds_of_any(function, function.args(value), budget);
    default: return {0, static_cast<int64_t>(known_bits(function, value).most)};
  }
}

Bounds bounds_of_start(const Function& function, const Progression& sum, bool is_signed) {
  int budget = kOperandsSeen;
  const Bounds base = sum.base == kNone ? Bounds{0, 0} : bounds_of(function, sum.base, budget);
  return read_as({base.low + sum.start, base.high + sum.start}, is_signed);
}

bool is_everything(Bounds bounds) { return bounds.high - bounds.low == kWordRange - 1; }
bool compares_signed(Op comparison) { return comparison == Op::ILt || comparison == Op::IGe; }
bool tests_equality(Op comparison) { return comparison == Op::IEq || comparison == Op::INe; }

std::optional<LastTrip> last_trip_at_extremes(const Function& function, const CountedExit& exit) {
  const Op comparison = function.op(exit.condition);
  const Progression left = exit.sides[0];
  const Progression right = exit.sides[1];
  const auto trip_from = [&](int64_t left_start, int64_t right_start) {
    return first_trip_where(comparison, exit.exits_if, k32, {kNone, left_start, left.step},
                            {kNone, right_start, right.step});
  };
  const auto between = [](std::optional<uint32_t> one, std::optional<uint32_t> other) -> std::optional<LastTrip> {
    if (!one || !other) return std::nullopt;
    return LastTrip{std::min(*one, *other), std::max(*one, *other)};
  };
  const bool share_base = left.base == right.base;
  const Progression gap{kNone, left.start - right.start, left.step - right.step};
  // Whatever their base is, the sides meet in one trip. That ends the loop unless the test wants one to pass the other.
  const std::optional<uint32_t> meeting = share_base ? first_trip_where(Op::IEq, true, k32, gap, {}) : std::nullopt;
  const bool ends_there = decide(function, comparison, {}, {}) == exit.exits_if;
  if (tests_equality(comparison)) return ends_there ? between(meeting, meeting) : std::nullopt;

  const Bounds a = bounds_of_start(function, left, compares_signed(comparison));
  const Bounds b = bounds_of_start(function, right, compares_signed(comparison));
  if (!share_base) return between(trip_from(a.low, b.high), trip_from(a.high, b.low));
  if (is_everything(a) || is_everything(b)) return ends_there ? between(0, meeting) : std::nullopt;
  return between(trip_from(a.low, b.low), trip_from(a.high, b.high));
}

}  // namespace

std::optional<bool> decide(const Function& function, Op comparison, Progression left, Progression right) {
  const bool holds_if_equal = comparison == Op::IEq || comparison == Op::IGe || comparison == Op::UGe;
  if (left.base == right.base) {
    if (static_cast<uint32_t>(left.start - right.start) == 0) return holds_if_equal;
    if (tests_equality(comparison)) return !holds_if_equal;
  }
  const Bounds a = bounds_of_start(function, left, compares_signed(comparison));
  const Bounds b = bounds_of_start(function, right, compares_signed(comparison));
  // Two sums on one base keep their distance unless one of them wraps.
  const bool move_together = left.base == right.base && !is_everything(a) && !is_everything(b);
  if (a.high < b.low || (move_together && a.low < b.low)) return !holds_if_equal;
  if (tests_equality(comparison)) return a.low > b.high ? std::optional(!holds_if_equal) : std::nullopt;
  return a.low >= b.high || move_together ? std::optional(holds_if_equal) : std::nullopt;
}

CountedExit find_counted_exit(const Function& function, Value loop) {
  for (LoopExit exit = next_exit(function, loop, next(loop)); exit.branch != kNone;
       exit = next_exit(function, loop, function.end_of(exit.branch))) {
    const Op op = function.op(exit.condition);
    if (!has(op, trait::kCompare) || !compares_words(op, function.type(function.arg(exit.condition, 0)))) continue;
    const Progression left = progression_of(function, loop, function.arg(exit.condition, 0));
    const Progression right = progression_of(function, loop, function.arg(exit.condition, 1));
    if (left.step != right.step) return {exit, {left, right}};
  }
  return {};
}

std::optional<LastTrip> find_last_trip(const Function& function, const CountedExit& exit) {
  const std::optional<LastTrip> last = last_trip_at_extremes(function, exit);
  if (!last) return std::nullopt;
  // A base between the extremes may still make its side wrap around.
  const auto at_last = [&](const Progression& side) {
    return Progression{side.base, static_cast<int32_t>(side.start + side.step * last->latest)};
  };
  const Op comparison = function.op(exit.condition);
  const bool is_sure = decide(function, comparison, at_last(exit.sides[0]), at_last(exit.sides[1])) == exit.exits_if;
  return is_sure ? last : std::nullopt;
}

}  // namespace kiln::opt
