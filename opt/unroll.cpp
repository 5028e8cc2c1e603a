// Unrolls short counted loops completely (unroll_plan.h chooses them). The body is copied until its end is unreachable:
// the builder folds the counter and its test on the way. Other exits stay, as breaks from a scope.
//
//   loop { i = phi 0, i + 1; if i >= 2 { break }; A(i) }    =>    A(0); A(1)
#include <vector>

#include "opt/passes.h"
#include "opt/scan.h"
#include "opt/unroll_plan.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// Of all rewrite rules, only this one can end a loop: as in `i < 4 && more`.
Value fold_logic(Builder& builder, const Proposal& proposal) {
  if (proposal.args.size() != 2 || !builder.function().is_constant(proposal.args[1])) return kNone;
  const Value constant = proposal.args[1];
  return settles(proposal.op, proposal.type, builder.function()[constant].imm) ? constant : kNone;
}

class Unroller : public Rebuilder {
 public:
  Unroller(Function& function, Context& context)
      : Rebuilder(function, context.workspace, fold_logic), plan_(old, live, context.options.costs) {}

  [[nodiscard]] bool has_work() const { return plan_.has_work(); }

 private:
  void visit_loop(Value loop) override {
    const uint32_t copies = plan_.copies(loop);
    if (copies == 0) return Rebuilder::visit_loop(loop);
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

  const UnrollPlan plan_;
};

}  // namespace

bool unroll(Shader& shader, Context& context) {
  if (!contains(shader.body, Op::Loop)) return false;
  Unroller unroller(shader.body, context);
  if (!unroller.has_work()) return false;
  unroller.run();
  return true;
}

}  // namespace kiln::opt
