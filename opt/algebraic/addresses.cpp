// Moves the constant part of an address to its end, where an instruction can hold it as an offset. Unlike the rules, it
// does so also where a step has other uses: accesses that differ only in the constant then share the rest, and can
// join.
//
//   shl (iadd i, 3), 2    =>    iadd (shl i, 2), 12
#include "opt/algebraic/facts.h"
#include "opt/algebraic/rewrites.h"

namespace kiln::opt::rules {
namespace {

using namespace ir;

/// Enough for an index of three dimensions.
constexpr int kAddressDepth = 6;

bool adds(const Function& function, Value value) {
  if (function.op(value) == Op::IAdd) return true;
  return function.op(value) == Op::Or && function.is_constant(function.arg(value, 1)) &&
         (possible_ones(function, function.arg(value, 0)) & function[function.arg(value, 1)].imm) == 0;
}

bool scales(const Function& function, Value value) {
  return (function.op(value) == Op::Shl || function.op(value) == Op::IMul) &&
         function.is_constant(function.arg(value, 1));
}

/// A value as a sum, modulo its size.
struct Parts {
  Value variable;
  Value constant;
};

Parts take_apart(Builder& b, Value value, int depth) {
  const Function& function = b.function();
  const Type type = b.type(value);
  const Value zero = b.constant(type, 0);
  if (function.is_constant(value)) return {zero, value};
  const bool is_sum = depth > 0 && adds(function, value);
  if (!is_sum && !(depth > 0 && scales(function, value))) return {value, zero};

  const Op op = is_sum ? Op::IAdd : function.op(value);
  const Value second = function.arg(value, 1);
  const Parts x = take_apart(b, function.arg(value, 0), depth - 1);
  const Parts y = is_sum ? take_apart(b, second, depth - 1) : Parts{second, second};
  if (x.constant == zero && (!is_sum || y.constant == zero)) return {value, zero};
  return {b.alu(op, x.variable, y.variable), b.alu(op, x.constant, y.constant)};
}

}  // namespace

Value with_constant_last(Builder& builder, Value address) {
  const Parts parts = take_apart(builder, address, kAddressDepth);
  return builder.function().is_constant(parts.constant, 0) ? address
                                                           : builder.alu(Op::IAdd, parts.variable, parts.constant);
}

}  // namespace kiln::opt::rules
