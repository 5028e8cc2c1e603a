// Moves the constant part of an address to its end, where an instruction can hold it as an offset. Unlike the rules, it
// does so also where a step has other uses: accesses that differ only in the constant then share the rest, and can
// join.
//
//   shl (iadd i, 3), 2    =>    iadd (shl i, 2), 12
//
// A right shift or a mask lets the constant through only if no carry crosses its edge, which known bits can show.
//
//   ushr (iadd tid, 64), 4    =>    iadd (ushr tid, 4), 4
#include <algorithm>

#include "ir/evaluate.h"
#include "opt/algebraic/known_bits.h"
#include "opt/algebraic/rewrites.h"

namespace kiln::opt::rules {
namespace {

using namespace ir;

/// Enough for an index of three dimensions with padded rows.
constexpr int kAddressDepth = 8;
/// Sums may share their operands, so depth alone would allow hundreds of visits.
constexpr int kAddressSteps = 32;

/// A value as a sum, modulo its size.
struct Parts {
  Value variable;  // kNone for a constant.
  uint64_t constant = 0;
};

class AddressSplitter {
 public:
  AddressSplitter(Builder& builder, Type type) : b_(builder), function_(builder.function()), type_(type) {}

  Parts take_apart(Value value, int depth) {
    const Op op = function_.op(value);
    if (op == Op::Const) return {kNone, function_[value].imm};
    if (depth == 0 || !has(op, trait::kAlu) || --steps_ < 0) return {value};
    if (op == Op::IAdd) return of_sum(value, depth - 1);
    const bool has_constant = function_[value].arg_count == 2 && function_.is_constant(function_.arg(value, 1));
    if (!has_constant) return {value};
    const uint64_t constant = function_[function_.arg(value, 1)].imm;
    switch (op) {
      case Op::Or:
        return (possible_ones(function_, function_.arg(value, 0)) & constant) == 0 ? of_sum(value, depth - 1)
                                                                                   : Parts{value};
      case Op::Shl:
      case Op::IMul:
      case Op::UShr:
      case Op::And: return of_step_by_constant(value, constant, depth - 1);
      default: return {value};
    }
  }

 private:
  Parts of_sum(Value sum, int depth) {
    const Parts x = take_apart(function_.arg(sum, 0), depth);
    const Parts y = take_apart(function_.arg(sum, 1), depth);
    if (x.variable == function_.arg(sum, 0) && y.variable == function_.arg(sum, 1)) return {sum};
    const Value variable = x.variable == kNone   ? y.variable
                           : y.variable == kNone ? x.variable
                                                 : b_.alu(Op::IAdd, x.variable, y.variable);
    return {variable, (x.constant + y.constant) & type_.mask()};
  }

  Parts of_step_by_constant(Value value, uint64_t constant, int depth) {
    const Op op = function_.op(value);
    const Parts x = take_apart(function_.arg(value, 0), depth);
    if (x.variable == function_.arg(value, 0) || x.variable == kNone || !distributes(op, x, constant)) return {value};
    const Value second = function_.arg(value, 1);
    const uint64_t moved = evaluate(op, type_, {{{type_, x.constant}, {function_.type(second), constant}}});
    return {b_.alu(op, x.variable, second), moved};
  }

  /// Whether the operation on the sum equals the sum of the operation on each part.
  [[nodiscard]] bool distributes(Op op, Parts x, uint64_t constant) const {
    if (op == Op::Shl || op == Op::IMul) return true;
    const KnownBits known = known_bits(function_, x.variable, Effort::Thorough);
    const auto carries_out_of = [&](uint64_t low_mask) {
      return std::min(known.ones & low_mask, known.most) > low_mask - (x.constant & low_mask);
    };
    if (op == Op::UShr)
      return !carries_out_of(type_.mask()) && !carries_out_of((uint64_t{1} << constant % type_.bits) - 1);
    // A mask must be one run of ones. What is carried out of the top is lost on both sides alike.
    const uint64_t below = (constant & -constant) - 1;
    const uint64_t through = (constant | below) & type_.mask();
    if (constant == 0 || (through & (through + 1)) != 0) return false;
    return !carries_out_of(below) && (through == type_.mask() || !carries_out_of(through));
  }

  Builder& b_;
  const Function& function_;
  Type type_;
  int steps_ = kAddressSteps;
};

}  // namespace

Value with_constant_last(Builder& builder, Value address) {
  const Type type = builder.type(address);
  const Parts parts = AddressSplitter(builder, type).take_apart(address, kAddressDepth);
  if (parts.variable == address || parts.variable == kNone) return address;
  return builder.alu(Op::IAdd, parts.variable, builder.constant(type, parts.constant));
}

}  // namespace kiln::opt::rules
