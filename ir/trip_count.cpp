// Each test that ends the loop is taken apart into comparisons, and the first trip in which one has the wanted result
// follows from how its counter moves. The cost does not depend on the number of trips.
#include "ir/trip_count.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/evaluate.h"
#include "ir/induction.h"

namespace kiln::ir {
namespace {

using Trip = std::optional<uint32_t>;

/// A counter that is shifted, multiplied or divided has passed all its values after so many trips.
constexpr uint32_t kGeometricTrips = 64;
/// How many instructions may lie between such a counter and its test, or its next value.
constexpr int kCounterDepth = 4;
/// Enough for a flag, and for a test of a 64-bit counter in words.
constexpr int kLogicDepth = 5;

Trip earlier(Trip a, Trip b) { return a && b ? std::min(a, b) : a ? a : b; }
Trip later(Trip a, Trip b) { return a && b ? std::max(a, b) : std::nullopt; }

class Estimator {
 public:
  Estimator(const Function& function, Value loop) : function_(function), loop_(loop) {}

  /// The first trip in which the boolean has that value.
  [[nodiscard]] Trip trip_where(Value condition, bool wanted, int depth) const {
    const Op op = function_.op(condition);
    if (has(op, trait::kCompare)) {
      const Trip trip = has(op, trait::kFloat) ? of_floats(condition, wanted) : of_integers(condition, wanted);
      return trip ? trip : of_geometric(condition, wanted);
    }
    if (depth == 0) return std::nullopt;
    const auto of_operand = [&](uint32_t n, bool sense) { return trip_where(arg(condition, n), sense, depth - 1); };
    switch (op) {
      case Op::Not: return of_operand(0, !wanted);
      case Op::And:
      case Op::Or: return (wanted == (op == Op::Or) ? earlier : later)(of_operand(0, wanted), of_operand(1, wanted));
      case Op::Phi: return of_phi(condition, wanted, depth - 1);
      default: return std::nullopt;
    }
  }

 private:
  [[nodiscard]] Value arg(Value value, uint32_t n) const { return function_.arg(value, n); }

  /// A flag that the trip before has set, or `a && b` whose second part is under an if.
  [[nodiscard]] Trip of_phi(Value phi, bool wanted, int depth) const {
    const Value join = join_of(function_, phi);
    if (join == loop_) {
      const Trip set = trip_where(arg(phi, 1), wanted, depth);
      return set ? Trip(*set + 1) : std::nullopt;
    }
    for (uint32_t arm = 0; function_.op(join) == Op::EndIf && arm < 2; ++arm) {
      if (!function_.is_constant(arg(phi, arm), wanted ? 1 : 0)) continue;
      const Trip decided = trip_where(arg(function_.begin_of(join), 0), arm == 0, depth);
      return earlier(decided, trip_where(arg(phi, 1 - arm), wanted, depth));
    }
    return std::nullopt;
  }

  [[nodiscard]] Trip of_integers(Value comparison, bool wanted) const {
    const Progression left = progression_of(function_, loop_, arg(comparison, 0), Reading::Likely);
    const Progression right = progression_of(function_, loop_, arg(comparison, 1), Reading::Likely);
    // An unknown part counts as 0 if both sides have it, or if a counter rises from it.
    const auto is_counted = [](const Progression& side) { return side.base == kNone || side.step > 0; };
    if (left.base != right.base && !(is_counted(left) && is_counted(right))) return std::nullopt;
    const Type type = function_.type(arg(comparison, 0));
    const Trip trip = first_trip_where(function_.op(comparison), wanted, type, left, right);
    // A loop that would end at once from 0 surely starts elsewhere.
    return (left.base != kNone || right.base != kNone) && trip <= 1U ? std::nullopt : trip;
  }

  struct Line {
    double start = 0;
    double step = 0;
  };

  [[nodiscard]] std::optional<Line> line_of(Value value) const {
    const auto number = [&](Value constant) {
      return float_from_bits(function_.type(constant), function_[constant].imm);
    };
    const auto adds_constant = [&](Value sum) {
      return function_.op(sum) == Op::FAdd && function_.is_constant(arg(sum, 1));
    };
    if (function_.is_constant(value)) return Line{number(value)};
    const Value phi = adds_constant(value) ? arg(value, 0) : value;
    if (!is_counter(phi) || !adds_constant(arg(phi, 1)) || arg(arg(phi, 1), 0) != phi) return std::nullopt;
    return Line{number(arg(phi, 0)) + (phi != value ? number(arg(value, 1)) : 0), number(arg(arg(phi, 1), 1))};
  }

  [[nodiscard]] Trip of_floats(Value comparison, bool wanted) const {
    const Op op = function_.op(comparison);
    const std::optional<Line> left = line_of(arg(comparison, 0));
    const std::optional<Line> right = line_of(arg(comparison, 1));
    if (!left || !right || left->step == right->step) return std::nullopt;
    const double meeting = (right->start - left->start) / (left->step - right->step);
    if (!(meeting >= 0 && meeting < INT32_MAX)) return std::nullopt;
    const bool must_pass = op == (wanted ? Op::FLt : Op::FGe);
    return static_cast<uint32_t>(must_pass ? std::floor(meeting) + 1 : std::ceil(meeting));
  }

  [[nodiscard]] bool is_counter(Value value) const {
    return is_carried_by(function_, loop_, value) && function_.is_constant(arg(value, 0));
  }

  [[nodiscard]] Value find_counter(Value value, int depth) const {
    if (is_counter(value)) return value;
    if (depth == 0 || value < loop_ || !has(function_.op(value), trait::kAlu)) return kNone;
    for (Value operand : function_.args(value)) {
      if (const Value counter = find_counter(operand, depth - 1); counter != kNone) return counter;
    }
    return kNone;
  }

  /// The value's bits in a trip in which the counter has the given ones.
  [[nodiscard]] std::optional<uint64_t> value_of(Value value, Value counter, uint64_t bits, int depth) const {
    const Inst& inst = function_[value];
    if (value == counter) return bits;
    if (inst.op == Op::Const) return inst.imm;
    if (depth == 0 || !has(inst.op, trait::kAlu)) return std::nullopt;
    std::array<Scalar, 3> operands{};
    for (uint32_t n = 0; n < inst.arg_count; ++n) {
      const std::optional<uint64_t> operand = value_of(arg(value, n), counter, bits, depth - 1);
      if (!operand) return std::nullopt;
      operands.at(n) = {function_.type(arg(value, n)), *operand};
    }
    return evaluate(inst.op, inst.type, operands, function_.float_mode);
  }

  [[nodiscard]] Trip of_geometric(Value comparison, bool wanted) const {
    const Value counter = find_counter(comparison, kCounterDepth);
    if (counter == kNone) return std::nullopt;
    std::optional<uint64_t> bits = function_[arg(counter, 0)].imm;
    for (uint32_t trip = 0; bits && trip <= kGeometricTrips; ++trip) {
      const std::optional<uint64_t> result = value_of(comparison, counter, *bits, kCounterDepth);
      if (!result) break;
      if ((*result != 0) == wanted) return trip;
      bits = value_of(arg(counter, 1), counter, *bits, kCounterDepth);
    }
    return std::nullopt;
  }

  const Function& function_;
  Value loop_;
};

}  // namespace

std::optional<uint32_t> estimate_trips(const Function& function, Value loop) {
  const Estimator estimator(function, loop);
  Trip trips;
  for (LoopExit exit = next_exit(function, loop, next(loop)); exit.branch != kNone;
       exit = next_exit(function, loop, function.end_of(exit.branch))) {
    const Trip last = estimator.trip_where(exit.condition, exit.exits_if, kLogicDepth);
    // The trip that ends at a test further up does little work.
    if (last) trips = earlier(trips, is_at_bottom(function, loop, exit) ? *last + 1 : std::max(*last, 1U));
  }
  return trips;
}

}  // namespace kiln::ir
