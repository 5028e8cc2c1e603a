// The `algebraic` pass: a rebuild with the simplifier that also knows how often values are used. So it can make the
// rewrites that pay only if a step dies: the rules with a `!`.
//
//   a = ieq x, 0; b = ieq y, 0; c = and a, b    =>    t = or x, y; c = ieq t, 0
//
// The counts are estimates, since a value may gain uses further down. They only decide between correct forms.
#include <utility>
#include <vector>

#include "opt/algebraic/rewrites.h"
#include "opt/algebraic/rule.h"
#include "opt/passes.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// Below this, every target has room for an offset in the instruction.
constexpr uint64_t kShortOffsets = 2048;

struct Demand {
  uint8_t uses = 0;  // A run of ones, one for each use. Only whether there are several matters.
  bool is_address = false;
};

/// A use in a loop of a value from outside counts as many, so that no rewrite moves work into a loop.
PerValue<Demand> survey(const Function& function, const Liveness& live) {
  constexpr uint32_t kAccess = trait::kBufferAccess | trait::kSharedAccess | trait::kGlobalAccess;
  PerValue<Demand> all;
  all.reset(function.size());
  Demand* const demands = &all[kNone];  // A store of a byte could alias the vector, which would be read again.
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
    function.visit_args(value, [&](Value arg) {
      uint8_t& uses = demands[index(arg)].uses;
      uses = uses << 1 | (arg < loop ? 3 : 1);
    });
    if (has(op, kAccess)) demands[index(function.arg(value, has(op, trait::kBufferAccess) ? 1 : 0))].is_address = true;
  }
  return all;
}

constexpr OpSet kRewrittenOps =
    OpSet::where([](Op op) { return has(op, trait::kAlu | trait::kGlobalAccess) || op == Op::Ddx || op == Op::Ddy; });

/// Two pipelines often share a position without calling it invariant. Whether a transform is regrouped would depend on
/// what else each does with it, and their depths would then differ.
uint32_t most_regrouped_products(Stage stage) {
  return stage == Stage::Fragment || stage == Stage::Compute ? rules::kMostRegroupedProducts : 2;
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
  Algebraic(Shader& shader, Workspace& workspace)
      : Rebuilder(shader.body, workspace, simplify, kRewrittenOps),
        most_products_(most_regrouped_products(shader.stage)),
        demands_(survey(old, live)),
        new_uses_(old.size()) {}

 private:
  Value visit(Value value) override {
    const Op op = old.op(value);
    if (has(op, trait::kGlobalAccess)) return with_offset_folded(value);
    Value made = has(op, trait::kAlu)
                     ? with_dying_steps_rewritten(op == Op::Select ? simplest_select(value) : copy(value))
                     : with_negation_outside(value);
    const Demand demand = demands_[value];
    if (demand.is_address) made = rules::with_constant_last(b, made);
    note_uses(made, demand.uses);
    return made;
  }

  /// `if-to-select` makes selects in place, where the simplifier does not see them.
  Value simplest_select(Value select) {
    const auto [condition, first, second] = old[select].short_args;
    const ShortArgs args{map(condition), map(first), map(second)};
    return b.emit_like(old[select], args[0], args[1], args[2], false);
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
    if (depth == 0) return;
    // `if-to-select` leaves `a && b` as `a ? b : false`, and `a || b` as `a ? true : b`.
    if (op == Op::Select && old.is_constant(old.arg(condition, holds ? 2 : 1), holds ? 0 : 1)) {
      assume(old.arg(condition, 0), holds, depth - 1);
      return assume(old.arg(condition, holds ? 1 : 2), holds, depth - 1);
    }
    if (op != Op::Not && op != (holds ? Op::And : Op::Or)) return;
    for (Value part : old.args(condition)) assume(part, op == Op::Not ? !holds : holds, depth - 1);
  }

  void replace_in_arm(Value value, Value constant) {
    if (has(old.op(value), trait::kFloating)) return;
    assumptions_.push_back({value, map(value)});
    set(value, constant);
  }

  /// The back end sees an address of 64 bits only in halves, between which it could not follow the carry.
  [[gnu::noinline]] Value with_offset_folded(Value access) {
    const Function& function = b.function();
    const Value address = map_arg(access, 0);
    if (function.op(address) != Op::IAdd || !function.is_constant(function.arg(address, 1))) return copy(access);
    const uint64_t added = function[function.arg(address, 1)].imm;
    Inst inst = old[access];
    if (added >= kShortOffsets || added + inst.get(field::kOffset) >= kShortOffsets) return copy(access);
    inst.set(field::kOffset, added + inst.get(field::kOffset));
    std::vector<Value> args{function.arg(address, 0)};
    for (Value arg : old.args(access).subspan(1)) args.push_back(map(arg));
    return b.emit({inst.op, inst.type, args, inst.imm, static_cast<uint8_t>(inst.flags & ~flag::kDivergent)});
  }

  /// Arithmetic negates its operands for free, and a derivative does not.
  [[gnu::noinline]] Value with_negation_outside(Value derivative) {
    const Inst operand = b.function()[map_arg(derivative, 0)];
    if (operand.op != Op::FNeg || operand.is(flag::kExact)) return copy(derivative);
    const Inst& inst = old[derivative];
    return b.alu(Op::FNeg, b.emit(inst.op, inst.type, {operand.short_args[0]}, inst.imm));
  }

  Value with_dying_steps_rewritten(Value made) {
    const Inst& inst = b.function()[made];
    if (!has(inst.op, trait::kAlu)) return made;
    const Proposal proposal{inst.op, inst.type, {inst.short_args.data(), inst.arg_count}, 0, inst.flags};
    const bool is_sum = inst.op == Op::FAdd;
    Value better = rules::apply_first(b, proposal, new_uses_);
    if (better == kNone && is_sum) better = rules::regroup_sum(b, made, new_uses_, most_products_);
    return better == kNone ? made : better;
  }

  void note_uses(Value made, uint8_t count) {
    if (new_uses_.size() <= index(made)) new_uses_.resize(2 * size_t{index(made)});
    uint8_t& uses = new_uses_[index(made)];
    uses = uses << (count & 1) | count;
  }

  uint32_t most_products_;
  PerValue<Demand> demands_;
  std::vector<uint8_t> new_uses_;
  std::vector<Assumption> assumptions_;
};

}  // namespace

bool algebraic(Shader& shader, Context& context) {
  Algebraic(shader, context.workspace).run();
  return true;
}

}  // namespace kiln::opt
