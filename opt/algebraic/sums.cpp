// Orders a sum so that all its products fuse with an addition:
//
//   (a * b - c * d) + t    =>    (t + a * b) - c * d
//
// An addition of two products can fuse with only one of them, so the other term moves in between. This is the one
// rewrite that makes new partial sums. They are at most a few times the largest term, which 16-bit floats have no room
// for.
#include "opt/algebraic/rewrites.h"

namespace kiln::opt::rules {
namespace {

using namespace ir;

/// The operands of every product that the term passes stay in registers until it is known.
constexpr int kMaxAdditionsPassed = 3;

class Sum {
 public:
  Sum(Builder& builder, UseCounts uses) : b_(builder), function_(builder.function()), uses_(uses) {}

  [[nodiscard]] bool is_product(Value value) const {
    return dies_as(value, Op::FMul) || (dies_as(value, Op::FNeg) && dies_as(function_.arg(value, 0), Op::FMul));
  }

  /// `term + sum`, or `term - sum`, with the term beside two products of the sum. kNone if it has no such pair.
  Value insert(Value term, Value sum, bool subtract, int additions_left) {
    if (dies_as(sum, Op::FNeg)) return insert(term, function_.arg(sum, 0), !subtract, additions_left);
    if (!dies_as(sum, Op::FAdd) || additions_left == 0) return kNone;
    const Value first = function_.arg(sum, 0);
    const Value second = function_.arg(sum, 1);
    const auto add = [&](Value to, Value value) {
      return b_.alu(Op::FAdd, to, subtract ? b_.alu(Op::FNeg, value) : value);
    };
    if (is_product(first) && is_product(second)) return add(add(term, first), second);
    if (const Value inner = insert(term, first, subtract, additions_left - 1); inner != kNone)
      return add(inner, second);
    const Value inner = insert(term, second, subtract, additions_left - 1);
    return inner == kNone ? kNone : add(inner, first);
  }

 private:
  [[nodiscard]] bool dies_as(Value value, Op op) const {
    return function_.op(value) == op && !function_[value].is(flag::kExact) && has_one_use(uses_, value);
  }

  Builder& b_;
  const Function& function_;
  UseCounts uses_;
};

}  // namespace

Value fuse_all_products(Builder& builder, const Proposal& proposal, UseCounts uses) {
  if ((proposal.flags & flag::kExact) != 0 || proposal.type.bits == 16) return kNone;
  Sum sum(builder, uses);
  if (sum.is_product(proposal.args[0]) || sum.is_product(proposal.args[1])) return kNone;
  // A constant stays last: in `dot(a, b) + 1e-6` it keeps the sum from zero, and the products would absorb it.
  if (builder.function().is_constant(proposal.args[0]) || builder.function().is_constant(proposal.args[1]))
    return kNone;
  // Into the later operand first: the earlier one is then ready before any of its products.
  const Value result = sum.insert(proposal.args[0], proposal.args[1], false, kMaxAdditionsPassed);
  return result != kNone ? result : sum.insert(proposal.args[1], proposal.args[0], false, kMaxAdditionsPassed);
}

}  // namespace kiln::opt::rules
