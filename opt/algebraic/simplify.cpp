// The simplifier, which builders call for each arithmetic instruction, and the `algebraic` pass.
//
//   t = shl x, 8; u = ushr x, 24; r = or t, u    =>    r = rotr x, 24
//
// An instruction's operands are already as simple as they get when it arrives, so one walk is enough.
#include <algorithm>
#include <vector>

#include "ir/evaluate.h"
#include "opt/algebraic/rewrites.h"
#include "opt/algebraic/rule.h"
#include "opt/passes.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// Arithmetic on constants and on selects between constants by one condition is one such select.
Value fold_into_select(Builder& builder, const Proposal& proposal) {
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
    return builder.constant(proposal.type, evaluate(proposal.op, proposal.type, operands));
  };
  return builder.emit(Op::Select, proposal.type, {condition, result_of_arm(1), result_of_arm(2)});
}

uint32_t count_instructions(const Function& function) {
  uint32_t count = 0;
  for (Value value : function.all()) count += has(function.op(value), trait::kFloating) ? 0 : 1;
  return count;
}

/// A rebuild that also knows how often values are used, and so can try the rules that pay only if a step dies.
class Algebraic : public Rebuilder {
 public:
  Algebraic(Function& function, Workspace& workspace) : Rebuilder(function, workspace, simplify) {
    old_uses_.reset(old.size());
    for (Value value : old.all()) {
      if (!live[value]) continue;
      for (Value arg : old.args(value)) add_uses(old_uses_[arg], 1);
    }
    new_uses_.reserve(old.size());
  }

  bool rewrote = false;

 private:
  /// Only none, one and many differ.
  static void add_uses(uint8_t& count, uint8_t more) { count = std::min(count + more, 2); }

  Value visit(Value value) override {
    Value made = copy(value);
    const Function& function = b.function();
    if (const Inst inst = function[made]; has(inst.op, trait::kAlu) && has(old.op(value), trait::kAlu)) {
      std::array<Value, 3> args{};
      std::copy_n(function.args(made).begin(), inst.arg_count, args.begin());
      const Value better =
          rules::apply_first(b, {inst.op, inst.type, {args.data(), inst.arg_count}, 0, inst.flags}, new_uses_);
      if (better != kNone) made = better;
    }
    rewrote = rewrote || !is_plain_copy(value, made);
    if (new_uses_.size() <= index(made)) new_uses_.resize(index(made) + 1);
    add_uses(new_uses_[index(made)], old_uses_[value]);
    return made;
  }

  bool is_plain_copy(Value value, Value made) {
    if (b.function().op(made) != old.op(value) || b.function()[made].arg_count != old[value].arg_count) return false;
    for (uint32_t n = 0; n < old[value].arg_count; ++n) {
      if (map_arg(value, n) != b.function().arg(made, n)) return false;
    }
    return true;
  }

  PerValue<uint8_t> old_uses_;
  std::vector<uint8_t> new_uses_;
};

}  // namespace

Value simplify(Builder& builder, const Proposal& proposal) {
  if (const Value select = fold_into_select(builder, proposal); select != kNone) return select;
  if (const Value result = rules::apply_first(builder, proposal); result != kNone) return result;
  switch (proposal.op) {
    case Op::UDiv:
    case Op::URem:
    case Op::IDiv:
    case Op::IRem: return rules::divide_by_constant(builder, proposal);
    case Op::FToF:
    case Op::IToI:
    case Op::UToU: return builder.type(proposal.args[0]) == proposal.type ? proposal.args[0] : kNone;
    case Op::Or: return rules::find_byte_swap(builder, proposal);
    case Op::ByteSwap:
    case Op::BitSelect: return rules::find_partial_reversal(builder, proposal);
    default: return kNone;
  }
}

bool algebraic(Shader& shader, Context& context) {
  const uint32_t size_before = count_instructions(shader.body);
  Algebraic pass(shader.body, context.workspace);
  pass.run();
  return pass.rewrote || count_instructions(shader.body) != size_before;
}

}  // namespace kiln::opt
