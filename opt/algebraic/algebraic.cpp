// The `algebraic` pass: a rebuild with the simplifier that also knows how often values are used. So it can make the
// rewrites that pay only if a step dies: the rules with a `!`.
//
//   a = ieq x, 0; b = ieq y, 0; c = and a, b    =>    t = or x, y; c = ieq t, 0
//
// The counts are estimates, since a value may gain uses further down. They only decide between correct forms.
#include <algorithm>
#include <utility>
#include <vector>

#include "opt/algebraic/rewrites.h"
#include "opt/algebraic/rule.h"
#include "opt/passes.h"

namespace kiln::opt {
namespace {

using namespace ir;

constexpr uint8_t kManyUses = 2;
/// Below this, every target has room for an offset in the instruction.
constexpr uint64_t kShortOffsets = 2048;

void add_uses(uint8_t& count, uint8_t more) { count = std::min<int>(count + more, kManyUses); }

struct Demand {
  uint8_t uses = 0;
  bool is_address = false;
};

/// A use in a loop of a value from outside counts as many, so that no rewrite moves work into a loop.
PerValue<Demand> survey(const Function& function, const Liveness& live) {
  PerValue<Demand> demands;
  demands.reset(function.size());
  std::vector<Value> outer_loops;
  Value loop = kNone;
  for (Value value : function.all()) {
    const Op op = function.op(value);
    if (has(op, trait::kFloating)) continue;
    if (op == Op::Loop) outer_loops.push_back(std::exchange(loop, value));
    if (op == Op::EndLoop) {
      loop = outer_loops.back();
      outer_loops.pop_back();
    }
    if (!live[value]) continue;
    function.visit_args(value, [&](Value arg) { add_uses(demands[arg].uses, arg < loop ? kManyUses : 1); });
    if (has(op, trait::kBufferAccess | trait::kSharedAccess | trait::kGlobalAccess))
      demands[function.arg(value, has(op, trait::kBufferAccess) ? 1 : 0)].is_address = true;
  }
  return demands;
}

uint32_t count_instructions(const Function& function) {
  uint32_t count = 0;
  for (Value value : function.all()) count += has(function.op(value), trait::kFloating) ? 0 : 1;
  return count;
}

/// Enough for four tests that are joined one by one.
constexpr int kConditionDepth = 3;

/// An old value that stands for a constant within an arm, and its new value outside.
struct Assumption {
  Value value;
  Value outside;
};

class Algebraic : public Rebuilder {
 public:
  Algebraic(Function& function, Workspace& workspace)
      : Rebuilder(function, workspace, simplify), demands_(survey(old, live)), new_uses_(old.size()) {}

  bool rewrote = false;

 private:
  Value visit(Value value) override {
    if (has(old.op(value), trait::kGlobalAccess)) return with_offset_folded(value);
    const bool is_derivative = old.op(value) == Op::Ddx || old.op(value) == Op::Ddy;
    Value made = is_derivative ? with_negation_outside(value) : copy(value);
    if (has(old.op(value), trait::kAlu)) made = with_dying_steps_rewritten(made);
    if (demands_[value].is_address) made = rules::with_constant_last(b, made);
    rewrote = rewrote || !is_plain_copy(value, made);
    note_uses(made, demands_[value].uses);
    return made;
  }

  /// The phis after the arm keep their own operands, since a constant there would cost a move.
  void visit_arm(Value branch, uint32_t which, std::vector<Value>& values) override {
    const size_t outside = assumptions_.size();
    assume(old.arg(branch, 0), which == 0, kConditionDepth);
    visit_range(old.arm(branch, which));
    for (; assumptions_.size() > outside; assumptions_.pop_back())
      set(assumptions_.back().value, assumptions_.back().outside);
    if (b.reachable()) collect_edge(old.end_of(branch), which, values);
  }

  /// Where `a && x == 3` holds, `a` is true and x is 3.
  void assume(Value condition, bool holds, int depth) {
    replace_in_arm(condition, b.boolean(holds));
    const Op op = old.op(condition);
    if (op == (holds ? Op::IEq : Op::INe) && old.is_constant(old.arg(condition, 1)))
      replace_in_arm(old.arg(condition, 0), map_arg(condition, 1));
    if (depth == 0 || (op != Op::Not && op != (holds ? Op::And : Op::Or))) return;
    for (Value part : old.args(condition)) assume(part, op == Op::Not ? !holds : holds, depth - 1);
  }

  void replace_in_arm(Value value, Value constant) {
    if (has(old.op(value), trait::kFloating)) return;
    assumptions_.push_back({value, map(value)});
    set(value, constant);
  }

  /// The back end sees an address of 64 bits only in halves, between which it could not follow the carry.
  Value with_offset_folded(Value access) {
    const Function& function = b.function();
    const Value address = map_arg(access, 0);
    if (function.op(address) != Op::IAdd || !function.is_constant(function.arg(address, 1))) return copy(access);
    const uint64_t added = function[function.arg(address, 1)].imm;
    Inst inst = old[access];
    if (added >= kShortOffsets || added + inst.get(field::kOffset) >= kShortOffsets) return copy(access);
    inst.set(field::kOffset, added + inst.get(field::kOffset));
    std::vector<Value> args{function.arg(address, 0)};
    for (Value arg : old.args(access).subspan(1)) args.push_back(map(arg));
    rewrote = true;
    return b.emit({inst.op, inst.type, args, inst.imm, static_cast<uint8_t>(inst.flags & ~flag::kDivergent)});
  }

  /// Arithmetic negates its operands for free, and a derivative does not.
  Value with_negation_outside(Value derivative) {
    const Inst operand = b.function()[map_arg(derivative, 0)];
    if (operand.op != Op::FNeg || operand.is(flag::kExact)) return copy(derivative);
    const Inst& inst = old[derivative];
    return b.alu(Op::FNeg, b.emit(inst.op, inst.type, {operand.short_args[0]}, inst.imm));
  }

  Value with_dying_steps_rewritten(Value made) {
    const Inst inst = b.function()[made];
    if (!has(inst.op, trait::kAlu)) return made;
    const Proposal proposal{inst.op, inst.type, {inst.short_args.data(), inst.arg_count}, 0, inst.flags};
    const Value better = rules::apply_first(b, proposal, new_uses_);
    return better == kNone ? made : better;
  }

  void note_uses(Value made, uint8_t count) {
    if (new_uses_.size() <= index(made)) new_uses_.resize(2 * size_t{index(made)});
    add_uses(new_uses_[index(made)], count);
  }

  bool is_plain_copy(Value value, Value made) {
    if (b.function().op(made) != old.op(value) || b.function()[made].arg_count != old[value].arg_count) return false;
    for (uint32_t n = 0; n < old[value].arg_count; ++n) {
      if (map_arg(value, n) != b.function().arg(made, n)) return false;
    }
    return true;
  }

  PerValue<Demand> demands_;
  std::vector<uint8_t> new_uses_;
  std::vector<Assumption> assumptions_;
};

}  // namespace

bool algebraic(Shader& shader, Context& context) {
  Algebraic pass(shader.body, context.workspace);
  pass.run();
  // The spare function is now the old one.
  return pass.rewrote || count_instructions(shader.body) != count_instructions(context.workspace.spare);
}

}  // namespace kiln::opt
