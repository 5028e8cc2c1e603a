#include "ir/trip_count.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "ir/counter_run.h"
#include "ir/evaluate.h"

namespace kiln::ir {
namespace {

/// A counter that is shifted or multiplied has passed all its values by then. Others are extrapolated.
constexpr uint32_t kTripsRun = 64;
/// How many instructions may lie between a counter and its test, or its next value.
constexpr int kCounterDepth = 4;

/// One test that ends the loop, as a function of the trip.
class ExitTest {
 public:
  ExitTest(const Function& function, Value loop, Value condition, bool exits_if)
      : function_(function), loop_(loop), condition_(condition), exits_if_(exits_if) {}

  std::optional<uint32_t> trips() {
    if (!find_counter(condition_, kCounterDepth)) return std::nullopt;
    const Value start = function_.arg(counter_, 0);
    const Value step = constant_step();
    if (function_.is_constant(start)) {
      start_ = function_[start].imm;
    } else if (step != kNone) {
      origin_ = start;
      if (function_.op(start) == Op::IAdd && function_.is_constant(function_.arg(start, 1))) {
        origin_ = function_.arg(start, 0);
        start_ = function_[function_.arg(start, 1)].imm;
      }
      if (!rises(step) && !mentions_origin(condition_, kCounterDepth)) return std::nullopt;
    } else {
      return std::nullopt;
    }
    const std::optional<uint32_t> count = step != kNone ? extrapolate(step) : run();
    // A loop that would end at once from 0 surely starts elsewhere.
    return origin_ != kNone && count <= 1U ? std::nullopt : count;
  }

 private:
  bool find_counter(Value value, int depth) {
    if (function_.op(value) == Op::Phi && value > loop_ && value < function_.phis(loop_).last) {
      counter_ = value;
      return true;
    }
    if (depth == 0 || !has(function_.op(value), trait::kAlu)) return false;
    return std::ranges::any_of(function_.args(value), [&](Value arg) { return find_counter(arg, depth - 1); });
  }

  [[nodiscard]] bool mentions_origin(Value value, int depth) const {
    if (value == origin_) return true;
    if (depth == 0 || !has(function_.op(value), trait::kAlu)) return false;
    return std::ranges::any_of(function_.args(value), [&](Value arg) { return mentions_origin(arg, depth - 1); });
  }

  /// The constant that each trip adds to the counter or subtracts from it, or kNone.
  [[nodiscard]] Value constant_step() const {
    const Value following = function_.arg(counter_, 1);
    const Op op = function_.op(following);
    if ((op != Op::IAdd && op != Op::ISub && op != Op::FAdd) || function_.arg(following, 0) != counter_) return kNone;
    return function_.is_constant(function_.arg(following, 1)) ? function_.arg(following, 1) : kNone;
  }

  [[nodiscard]] bool rises(Value step) const {
    const bool is_negative = function_[step].imm > function_.type(step).mask() / 2;
    return is_negative == (function_.op(function_.arg(counter_, 1)) == Op::ISub);
  }

  /// The value's bits in a trip in which the counter has these.
  [[nodiscard]] std::optional<uint64_t> value_of(Value value, uint64_t counter, int depth = kCounterDepth) const {
    const Inst& inst = function_[value];
    if (value == counter_) return counter;
    if (value == origin_) return 0;
    if (inst.op == Op::Const) return inst.imm;
    if (depth == 0 || !has(inst.op, trait::kAlu)) return std::nullopt;
    std::array<Scalar, 3> operands{};
    for (uint32_t n = 0; n < inst.arg_count; ++n) {
      const std::optional<uint64_t> bits = value_of(function_.arg(value, n), counter, depth - 1);
      // In `i < min(n, 400)`, the known part is the bound.
      if (!bits && (inst.op == Op::IMin || inst.op == Op::UMin || inst.op == Op::FMin))
        return value_of(function_.arg(value, 1 - n), counter, depth - 1);
      if (!bits) return std::nullopt;
      operands[n] = {function_.type(function_.arg(value, n)), *bits};
    }
    return evaluate(inst.op, inst.type, operands, function_.float_mode);
  }

  [[nodiscard]] bool exits_at(uint64_t counter) const { return value_of(condition_, counter) == uint64_t{exits_if_}; }

  [[nodiscard]] std::optional<uint32_t> run() const {
    std::optional<uint64_t> counter = start_;
    for (uint32_t trip = 0; counter && trip <= kTripsRun; ++trip) {
      if (exits_at(*counter)) return counted(trip);
      counter = value_of(function_.arg(counter_, 1), *counter);
    }
    return std::nullopt;
  }

  [[nodiscard]] uint64_t counter_in(uint64_t trip, Value step) const {
    const Type type = function_.type(counter_);
    const uint64_t amount = function_[step].imm;
    const Op op = function_.op(function_.arg(counter_, 1));
    if (op != Op::FAdd) return (op == Op::IAdd ? start_ + trip * amount : start_ - trip * amount) & type.mask();
    return float_to_bits(type,
                         float_from_bits(type, start_) + static_cast<double>(trip) * float_from_bits(type, amount));
  }

  /// Doubles the trip until the test ends the loop, and then bisects.
  [[nodiscard]] std::optional<uint32_t> extrapolate(Value step) const {
    if (!value_of(condition_, start_)) return std::nullopt;
    if (const Op op = function_.op(condition_); op == Op::IEq || op == Op::INe) return trips_until_equal(step);
    uint32_t end = 1;
    for (; !exits_at(counter_in(end - 1, step)); end *= 2) {
      if (end == 1U << 31) return std::nullopt;
    }
    uint32_t first = end / 2;
    for (uint32_t last = end - 1; first < last;) {
      const uint32_t middle = first + (last - first) / 2;
      exits_at(counter_in(middle, step)) ? last = middle : first = middle + 1;
    }
    return counted(first);
  }

  /// A test of equality holds in one trip only, which follows from how fast its operands draw near.
  [[nodiscard]] std::optional<uint32_t> trips_until_equal(Value step) const {
    const auto gap_in = [&](uint32_t trip) {
      const auto side = [&](uint32_t n) { return value_of(function_.arg(condition_, n), counter_in(trip, step)); };
      return int64_t{static_cast<int32_t>(side(0).value_or(0) - side(1).value_or(0))};
    };
    const int64_t closing = gap_in(0) - gap_in(1);
    const int64_t trip = closing == 0 ? 0 : gap_in(0) / closing;
    return trip >= 0 && exits_at(counter_in(trip, step)) ? counted(trip) : std::nullopt;
  }

  /// A test that comes before the step is at the top of the body, and so the trip in which it ends does no work.
  [[nodiscard]] std::optional<uint32_t> counted(uint64_t last_trip) const {
    const bool is_at_bottom = condition_ > function_.arg(counter_, 1);
    return static_cast<uint32_t>(is_at_bottom ? last_trip + 1 : std::max<uint64_t>(last_trip, 1));
  }

  const Function& function_;
  Value loop_;
  Value condition_;
  bool exits_if_;
  Value counter_ = kNone;
  Value origin_ = kNone;  // The unknown part of the counter's start, which counts as 0 in the bound too.
  uint64_t start_ = 0;
};

std::optional<uint32_t> fewer(std::optional<uint32_t> a, std::optional<uint32_t> b) {
  return a && b ? std::min(a, b) : a ? a : b;
}

/// Either part of `i >= n || done` ends the loop by itself.
std::optional<uint32_t> trips_until(const Function& function, Value loop, Value condition, bool exits_if, int depth) {
  const auto of_operand = [&](uint32_t n, bool sense) {
    return trips_until(function, loop, function.arg(condition, n), sense, depth - 1);
  };
  const Op op = function.op(condition);
  if (depth != 0 && op == Op::Not) return of_operand(0, !exits_if);
  if (depth != 0 && op == (exits_if ? Op::Or : Op::And)) return fewer(of_operand(0, exits_if), of_operand(1, exits_if));
  // The same, where the second part is under an if.
  const Value branch = depth != 0 ? joined_by(function, condition) : kNone;
  for (uint32_t arm = 0; branch != kNone && arm < 2; ++arm) {
    if (!function.is_constant(function.arg(condition, arm), exits_if ? 1 : 0)) continue;
    return fewer(trips_until(function, loop, function.arg(branch, 0), arm == 0, depth - 1),
                 of_operand(1 - arm, exits_if));
  }
  return ExitTest(function, loop, condition, exits_if).trips();
}

}  // namespace

std::optional<uint32_t> estimate_trips(const Function& function, Value loop) {
  std::vector<LoopExit> exits;
  const Range body = function.body(loop);
  for (Value value = body.first; value < body.last; value = next(value)) {
    const Op op = function.op(value);
    for (uint32_t which = 0; op == Op::If && which < 2; ++which) {
      const Value last = function.last_in(function.arm(value, which));
      if (function.op(last) == Op::Break && function.target_of(last) <= loop)
        exits.push_back({function.arg(value, 0), which == 0});
    }
    // Every trip enters a scope, but what an if or an inner loop holds may not run.
    if (op == Op::If || op == Op::Loop) value = function.end_of(value);
  }
  std::optional<uint32_t> trips;
  for (const LoopExit& exit : exits)
    trips = fewer(trips, trips_until(function, loop, exit.condition, exit.exits_if, kCounterDepth));
  if (trips) return trips;
  trips = run_counters(function, loop, exits);
  return trips == 0U ? 1 : trips;
}

}  // namespace kiln::ir
