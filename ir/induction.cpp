#include "ir/induction.h"

namespace kiln::ir {
namespace {

/// How many additions of constants are followed, and how deep other arithmetic is.
constexpr int kLongestSum = 8;
constexpr int kProgressionDepth = 3;

int64_t as_signed(int64_t number, Type type) {
  const int unused = 64 - type.bits;
  return static_cast<int64_t>(static_cast<uint64_t>(number) << unused) >> unused;
}

int64_t signed_constant(const Function& function, Value value) {
  return as_signed(static_cast<int64_t>(function[value].imm), function.type(value));
}

bool is_carry(const Function& function, Value value) {
  return function.op(value) == Op::Select && function.is_constant(function.arg(value, 1), 1) &&
         function.is_constant(function.arg(value, 2), 0);
}

/// The operand that the value most likely equals, or kNone. Narrow and wide counters look so once they are in words.
Value likely_equal(const Function& function, Value value) {
  const auto arg = [&](uint32_t n) { return function.arg(value, n); };
  switch (function.op(value)) {
    case Op::And: return function.is_constant(arg(1), 0xffff) || function.is_constant(arg(1), 0xff) ? arg(0) : kNone;
    case Op::UToU:
    case Op::IToI: return function.type(arg(0)).bits <= 32 ? arg(0) : kNone;
    case Op::UBitField:
    case Op::IBitField: return function.is_constant(arg(1), 0) ? arg(0) : kNone;
    case Op::IMin:
    case Op::UMin: return function.is_constant(arg(1)) ? arg(1) : kNone;
    case Op::IAdd: return is_carry(function, arg(1)) ? arg(0) : is_carry(function, arg(0)) ? arg(1) : kNone;
    default: return kNone;
  }
}

/// The progression of a value to which no constant was added last.
std::optional<Progression> follow(const Function& function, Value loop, Value value, Reading reading, int depth);

Progression progression_within(const Function& function, Value loop, Value value, Reading reading, int depth) {
  const Progression sum = split_sum(function, value, reading);
  if (sum.base < loop || depth == 0) return sum;
  const std::optional<Progression> core = follow(function, loop, sum.base, reading, depth - 1);
  if (!core) return sum;
  const Type type = function.type(value);
  return {core->base, as_signed(core->start + sum.start, type), as_signed(core->step, type)};
}

std::optional<Progression> follow(const Function& function, Value loop, Value value, Reading reading, int depth) {
  if (is_carried_by(function, loop, value)) {
    const Progression first = split_sum(function, function.arg(value, 0), reading);
    const Progression following = split_sum(function, function.arg(value, 1), reading);
    if (following.base != value) return std::nullopt;
    return Progression{first.base, first.start, following.start};
  }
  const Op op = function.op(value);
  if (op != Op::IAdd && op != Op::IMul && op != Op::Shl) return std::nullopt;
  const Progression a = progression_within(function, loop, function.arg(value, 0), reading, depth);
  const Progression b = progression_within(function, loop, function.arg(value, 1), reading, depth);
  if (op == Op::IAdd) {
    if (a.base != kNone && b.base != kNone) return std::nullopt;
    return Progression{a.base != kNone ? a.base : b.base, a.start + b.start, a.step + b.step};
  }
  if (a.base != kNone || b.base != kNone || b.step != 0) return std::nullopt;
  const int64_t factor = op == Op::IMul ? b.start : int64_t{1} << (b.start & (function.type(value).bits - 1));
  return Progression{kNone, a.start * factor, a.step * factor};
}

/// The first trip in which a gap that changes by `slope` in each trip is 0, or is not.
std::optional<int64_t> first_trip_of_equality(int64_t gap, int64_t slope, bool equal) {
  if ((gap == 0) == equal) return 0;
  if (slope == 0) return std::nullopt;
  if (!equal) return 1;
  return gap % slope == 0 && gap / slope < 0 ? std::optional(-gap / slope) : std::nullopt;
}

/// The same, where the gap is to be negative, or is not.
std::optional<int64_t> first_trip_of_order(int64_t gap, int64_t slope, bool negative) {
  if ((gap < 0) == negative) return 0;
  if (negative) return slope < 0 ? std::optional(gap / -slope + 1) : std::nullopt;
  return slope > 0 ? std::optional((slope - 1 - gap) / slope) : std::nullopt;
}

}  // namespace

Progression split_sum(const Function& function, Value value, Reading reading) {
  const Type type = function.type(value);
  if (type.bits > 32 || type == kBool) return {value};
  int64_t added = 0;
  for (int steps = 0; steps < kLongestSum && !function.is_constant(value); ++steps) {
    const Op op = function.op(value);
    if ((op == Op::IAdd || op == Op::ISub) && function.is_constant(function.arg(value, 1))) {
      added += (op == Op::IAdd ? 1 : -1) * signed_constant(function, function.arg(value, 1));
      value = function.arg(value, 0);
    } else if (const Value same = reading == Reading::Likely ? likely_equal(function, value) : kNone; same != kNone) {
      value = same;
    } else {
      break;
    }
  }
  if (function.is_constant(value)) return {kNone, as_signed(added + signed_constant(function, value), type)};
  return {value, as_signed(added, type)};
}

Progression progression_of(const Function& function, Value loop, Value value, Reading reading) {
  const Type type = function.type(value);
  if (type.bits > 32 || type == kBool) return {value};
  return progression_within(function, loop, value, reading, kProgressionDepth);
}

std::optional<uint32_t> first_trip_where(Op comparison, bool result, Type type, Progression left, Progression right) {
  const int64_t slope = left.step - right.step;
  if (comparison == Op::IEq || comparison == Op::INe) {
    return first_trip_of_equality(as_signed(left.start - right.start, type), slope, result == (comparison == Op::IEq));
  }
  const bool is_signed = comparison == Op::ILt || comparison == Op::IGe;
  const auto as_compared = [&](int64_t number) {
    return is_signed ? as_signed(number, type) : number & static_cast<int64_t>(type.mask());
  };
  const bool is_less = comparison == Op::ILt || comparison == Op::ULt;
  const std::optional<int64_t> trip =
      first_trip_of_order(as_compared(left.start) - as_compared(right.start), slope, result == is_less);
  if (!trip || *trip > INT32_MAX) return std::nullopt;
  for (const Progression& side : {left, right}) {
    const int64_t last = as_compared(side.start) + *trip * side.step;
    if (as_compared(last) != last) return std::nullopt;
  }
  return static_cast<uint32_t>(*trip);
}

LoopExit next_exit(const Function& function, Value loop, Value from) {
  for (Value value = from; value < function.end_of(loop); value = next(value)) {
    const Op op = function.op(value);
    for (uint32_t arm = 0; op == Op::If && arm < 2; ++arm) {
      const Value last = function.last_in(function.arm(value, arm));
      if (function.op(last) != Op::Break || function.target_of(last) > loop) continue;
      const Value condition = function.arg(value, 0);
      if (function.op(condition) == Op::Not) return {value, function.arg(condition, 0), arm != 0};
      return {value, condition, arm == 0};
    }
    // Every trip enters a scope, but what an if or an inner loop holds may not run.
    if (op == Op::If || op == Op::Loop) value = function.end_of(value);
  }
  return {};
}

bool is_at_bottom(const Function& function, Value loop, const LoopExit& exit) {
  return function.last_in({next(function.end_of(exit.branch)), function.end_of(loop)}) == kNone;
}

}  // namespace kiln::ir
