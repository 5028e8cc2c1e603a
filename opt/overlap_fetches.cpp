// A fetch that is used in its own arm makes the wave wait there, with nothing else to do, and a row of such ifs waits
// once for each. This pass divides the row into an early half that starts the fetches and a late half that uses them.
//
//   if a { x += fetch p }              if a { s = fetch p };  if b { t = fetch q }
//   if b { x += fetch q }       =>     if a { x += s };       if b { x += t }
//
// Nothing is fetched that the source does not fetch. All that is not plain arithmetic stays in the early half, in its
// order and under its own conditions, and depends on nothing late. The late half is arithmetic and constants of the
// draw, under the same conditions as before. What it needs from an early arm leaves that arm through a phi, which is
// undefined just where the late arm does not run. overlap_plan.h chooses the rows.
#include <algorithm>
#include <vector>

#include "opt/overlap_plan.h"
#include "opt/passes.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// A late arm of at most so many instructions runs without a branch, and selects pick its results.
constexpr uint32_t kLongestFlatArm = 1;

class Divider : public Rebuilder {
 public:
  Divider(Function& function, Context& context, const OverlapPlan& plan)
      : Rebuilder(function, context.workspace, simplifier_of(function)), plan_(plan), next_run_(plan.runs().begin()) {}

 private:
  enum class Half : uint8_t { Early, Late };

  /// The rebuilder goes on to the other statements of a run, which are done by then.
  Value visit(Value value) override { return value < done_ ? map(value) : copy(value); }

  void visit_if(Value branch) override {
    if (branch < done_) return;
    while (next_run_ != plan_.runs().end() && next_run_->divided.first < branch) ++next_run_;
    if (next_run_ == plan_.runs().end() || next_run_->divided.first != branch) return Rebuilder::visit_if(branch);
    const OverlapPlan::Run run = *next_run_++;
    copy_half(run.divided, Half::Early, false);
    visit_range(run.between);
    copy_half(run.divided, Half::Late, false);
    done_ = run.between.last;
  }

  [[nodiscard]] bool is_in(Half half, Value value) const {
    return live[value] && (half == Half::Early ? plan_[value].is_early : plan_[value].is_late);
  }

  void copy_half(Range range, Half half, bool is_arm) {
    for (Value value = range.first; value < range.last; value = next(value)) {
      const Op op = old.op(value);
      b.function().current_line = old[value].line;
      if (op == Op::If) {
        if (is_in(half, value)) half == Half::Late&& is_short(value) ? flatten(value) : copy_if(value, half);
        value = old.end_of(value);
      } else if (op != Op::Phi && (is_in(half, value) || (half == Half::Late && is_arm && is_reloaded(value)))) {
        set(value, copy(value));
      }
    }
  }

  [[nodiscard]] bool is_reloaded(Value value) const { return live[value] && plan_.is_reloaded(value); }

  /// The phis of this half, and in the early one what is held from the arms.
  [[nodiscard]] std::vector<Value> results_of(Value branch, Half half) const {
    std::vector<Value> results;
    for (Value value : Range{next(branch), old.phis(old.end_of(branch)).last}) {
      if (is_in(half, value) && (value > old.end_of(branch) || (half == Half::Early && plan_[value].is_held)))
        results.push_back(value);
    }
    return results;
  }

  std::vector<Value> copy_arm(Value branch, uint32_t which, Half half, Values results) {
    const Range arm = old.arm(branch, which);
    copy_half(arm, half, true);
    std::vector<Value> values;
    for (Value result : results) {
      const bool is_made_here = result >= arm.first && result < arm.last;
      values.push_back(result > old.end_of(branch) ? map_arg(result, which)
                       : is_made_here              ? map(result)
                                                   : b.undef(old.type(result)));
    }
    return values;
  }

  void copy_if(Value branch, Half half) {
    const std::vector<Value> results = results_of(branch, half);
    b.begin_if(map_arg(branch, 0), old[branch].get<Hint>(field::kHint));
    b.begin_else(b.reachable() ? copy_arm(branch, 0, half, results) : std::vector<Value>{});
    const Values joined = b.end_if(b.reachable() ? copy_arm(branch, 1, half, results) : std::vector<Value>{});
    for (size_t n = 0; n < results.size(); ++n) set(results[n], joined[n]);
  }

  /// Whether the late half of the if is a little arithmetic that may run in any lane, with results that a select takes.
  [[nodiscard]] bool is_short(Value branch) const {
    uint32_t size = 0;
    for (Value value : Range{next(branch), old.phis(old.end_of(branch)).last}) {
      if (!is_in(Half::Late, value)) continue;
      if (value > old.end_of(branch) ? old.type(value).components != 1 : !has(old.op(value), trait::kAlu)) return false;
      size += value < old.end_of(branch) ? 1 : 0;
    }
    return size <= kLongestFlatArm && !reads_reloaded(branch);
  }

  /// Such a load must not leave its arm, since its descriptor may be stale.
  [[nodiscard]] bool reads_reloaded(Value branch) const {
    for (Value value : Range{next(branch), old.phis(old.end_of(branch)).last}) {
      const auto is_of_arm = [&](Value arg) { return arg > branch && plan_.is_reloaded(arg); };
      if (is_in(Half::Late, value) && std::ranges::any_of(old.args(value), is_of_arm)) return true;
    }
    return false;
  }

  void flatten(Value branch) {
    for (Value value : Range{next(branch), old.end_of(branch)}) {
      if (is_in(Half::Late, value)) set(value, copy(value));
    }
    for (Value phi : results_of(branch, Half::Late)) {
      const Value condition = map_arg(branch, 0);
      const Value from_then = map_arg(phi, 0);
      set(phi, b.alu(Op::Select, condition, from_then, map_arg(phi, 1)));
    }
  }

  const OverlapPlan& plan_;
  std::vector<OverlapPlan::Run>::const_iterator next_run_;
  Value done_ = kNone;
};

}  // namespace

bool overlap_fetches(Shader& shader, Context& context) {
  if (!shader.body.may_have(Op::If) || !OverlapPlan::may_fetch(shader.body)) return false;
  const OverlapPlan plan(shader.body, context.options.costs);
  if (plan.runs().empty()) return false;
  Divider(shader.body, context, plan).run();
  return true;
}

}  // namespace kiln::opt
