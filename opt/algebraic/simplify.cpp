// The simplifier, which builders call for each arithmetic instruction.
//
//   t = shl x, 8; u = ushr x, 24; r = or t, u    =>    r = rotr x, 24
//
// An instruction's operands are already as simple as they get when it arrives, so one walk is enough.
#include <array>

#include "ir/evaluate.h"
#include "opt/algebraic/rewrites.h"
#include "opt/algebraic/rule.h"
#include "opt/passes.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// Arithmetic on constants and on selects between constants by one condition is one such select.
[[gnu::noinline]] Value fold_into_select(Builder& builder, const Proposal& proposal) {
  const Function& function = builder.function();
  Value condition = kNone;
  for (Value arg : proposal.args) {
    if (function.is_constant(arg)) continue;
    if (function.op(arg) != Op::Select) return kNone;
    const std::span<const Value> select = function.args(arg);
    if (!function.is_constant(select[1]) || !function.is_constant(select[2])) return kNone;
    if (condition != kNone && condition != select[0]) return kNone;
    condition = select[0];
  }
  const auto result_of_arm = [&](uint32_t arm) {
    std::array<Scalar, 3> operands{};
    for (size_t n = 0; n < proposal.args.size(); ++n) {
      const Value arg = proposal.args[n];
      operands[n] = {function.type(arg), function[function.is_constant(arg) ? arg : function.arg(arg, arm)].imm};
    }
    return builder.constant(proposal.type, evaluate(proposal.op, proposal.type, operands, function.float_mode));
  };
  return builder.emit(Op::Select, proposal.type, {condition, result_of_arm(1), result_of_arm(2)});
}

}  // namespace

Value simplify(Builder& builder, const Proposal& proposal) {
  if (const Op first = builder.function().op(proposal.args[0]); first == Op::Select || first == Op::Const) {
    if (const Value select = fold_into_select(builder, proposal); select != kNone) return select;
  }
  if (const Value result = rules::apply_first(builder, proposal); result != kNone) return result;
  switch (proposal.op) {
    case Op::UDiv:
    case Op::URem:
    case Op::IDiv:
    case Op::IRem: return rules::divide_by_constant(builder, proposal);
    case Op::Or: return rules::find_byte_swap(builder, proposal);
    case Op::ByteSwap:
    case Op::BitSelect: return rules::find_partial_reversal(builder, proposal);
    default: return kNone;
  }
}

}  // namespace kiln::opt
