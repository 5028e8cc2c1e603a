// Unrolls short counted loops completely (unroll_plan.h chooses them). The body is copied until its end is unreachable:
// the builder folds the counter and its test on the way. Other exits stay, as breaks from a scope.
//
//   loop { i = phi 0, i + 1; if i >= 2 { break }; A(i) }    =>    A(0); A(1)
//
// Loops that stay may be rotated and unrolled in part (partial_unroll.h).
#include <vector>

#include "opt/bounds.h"
#include "opt/partial_unroll.h"
#include "opt/passes.h"
#include "opt/scan.h"
#include "opt/unroll_plan.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// Keeps a counter with an unknown start at one addition from that start.
Value fold_sum(Builder& builder, const Proposal& sum) {
  const Function& function = builder.function();
  const Value term = sum.args[0];
  const uint64_t added = function[sum.args[1]].imm;
  if (added == 0) return term;
  if (function.op(term) != Op::IAdd || !function.is_constant(function.arg(term, 1))) return kNone;
  const Value base = function.arg(term, 0);
  return builder.alu(Op::IAdd, base, builder.constant(sum.type, function[function.arg(term, 1)].imm + added));
}

Value fold_comparison(Builder& builder, const Proposal& comparison) {
  const Function& function = builder.function();
  const std::optional<bool> result =
      decide(function, comparison.op, split_sum(function, comparison.args[0]), split_sum(function, comparison.args[1]));
  return result ? builder.boolean(*result) : kNone;
}

/// The rewrites that can end a loop, and that the plan therefore foresees.
Value fold_tests(Builder& builder, const Proposal& proposal) {
  const Function& function = builder.function();
  if (proposal.args.size() != 2) return kNone;
  if (compares_words(proposal.op, function.type(proposal.args[0]))) return fold_comparison(builder, proposal);
  const Value constant = proposal.args[1];
  if (!function.is_constant(constant)) return kNone;
  if (proposal.op == Op::IAdd) return fold_sum(builder, proposal);
  return settles(proposal.op, proposal.type, function[constant].imm) ? constant : kNone;
}

Value fold_and_simplify(Builder& builder, const Proposal& proposal) {
  const Value folded = fold_tests(builder, proposal);
  return folded != kNone ? folded : simplify(builder, proposal);
}

class Unroller : public Rebuilder {
 public:
  Unroller(Shader& shader, Context& context)
      : Rebuilder(shader.body, context.workspace, shader.body.simplified ? fold_and_simplify : fold_tests, kNoOps),
        costs_(context.options.costs),
        plan_(shader, live, costs_) {}

  [[nodiscard]] bool has_work() const { return plan_.has_work(); }

 private:
  void visit_loop(Value loop) override {
    const uint32_t copies = plan_.copies(loop);
    if (copies != 0) return unroll_fully(loop, copies);
    const LoopExit test = plan_.is_entered(loop) ? find_top_test(old, loop) : LoopExit{};
    test.branch != kNone&& passes_at_first(loop, test) ? rotate(loop, test.branch) : Rebuilder::visit_loop(loop);
  }

  void unroll_fully(Value loop, uint32_t copies) {
    std::vector<Value> carried;
    collect_edge(loop, 0, carried);
    set_target(loop, b.begin_scope());
    for (uint32_t n = 0; n < copies && b.reachable(); ++n) copy_trip(loop, carried);
    // The builder may fold less than the plan foresaw, as when an outer loop stays after all.
    if (b.reachable()) {
      b.begin_loop(carried, Hint::Never);
      copy_trip(loop, carried);
      b.end_loop(carried);
    }
    finish_join(old.end_of(loop), b.end_scope());
  }

  void copy_trip(Value loop, std::vector<Value>& carried) {
    bind_join(loop, carried);
    visit_range(old.body(loop));
    carried.clear();
    if (b.reachable()) collect_edge(loop, 1, carried);
  }

  /// The plan only foresees this. What is emitted to make sure of it is dead.
  bool passes_at_first(Value loop, const LoopExit& test) {
    std::vector<Value> carried;
    collect_edge(loop, 0, carried);
    bind_join(loop, carried);
    visit_range({next(loop), test.branch});
    return b.function().is_constant(map_arg(test.branch, 0), 0);
  }

  void rotate(Value loop, Value test) {
    const Repeats repeats = choose_repeats(old, live, loop, costs_);
    std::vector<Value> carried;
    collect_edge(loop, 0, carried);
    for (uint32_t n = 0; n < repeats.before; ++n) copy_trip_without(test, loop, carried);
    set_target(loop, b.begin_loop(carried, old[loop].get<Hint>(field::kHint)));
    for (uint32_t n = 0; n < repeats.within; ++n) copy_trip_without(test, loop, carried);
    if (b.reachable()) {
      bind_join(loop, carried);
      visit_range({next(loop), next(old.end_of(test))});
    }
    finish_join(old.end_of(loop), b.end_loop(carried));
  }

  void copy_trip_without(Value test, Value loop, std::vector<Value>& carried) {
    bind_join(loop, carried);
    visit_range({next(loop), test});
    visit_range({next(old.end_of(test)), old.end_of(loop)});
    carried.clear();
    if (b.reachable()) collect_edge(loop, 1, carried);
  }

  const Costs& costs_;
  const UnrollPlan plan_;
};

}  // namespace

bool unroll(Shader& shader, Context& context) {
  if (!contains(shader.body, Op::Loop)) return false;
  Unroller unroller(shader, context);
  if (!unroller.has_work()) return false;
  const bool was_simplified = shader.body.simplified;
  unroller.run();
  // `fold_tests` alone does not count as the simplifier.
  shader.body.simplified = was_simplified;
  return true;
}

}  // namespace kiln::opt
