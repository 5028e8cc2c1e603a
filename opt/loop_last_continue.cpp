// Where an arm of an `if` ends in `continue`, moves the rest of the loop's body into the other arm. The `continue` then
// only does what reaching the end of its arm would do, and is dropped.
//
//   scope { if c { A; break }; B }    =>    if c { A } else { B }
//
// A `continue` is a break from the loop's body scope, and the early returns of an inlined function and the cases of a
// switch are breaks from a plain scope, so all three are treated alike. A scope without breaks vanishes, which lets
// `unroll` and `if-to-select` work on what it held. The move is right because values leave a scope only through its
// phis, whose operands now travel out through the ifs, and because the same lanes run the rest as before.
#include <algorithm>
#include <vector>

#include "opt/passes.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// Chooses the ifs that take in what follows them.
class Plan {
 public:
  Plan(const Function& function, const Costs& costs) : function_(function), costs_(costs) {
    notes_.reset(function.size());
    uint32_t depth = 0;
    for (Value value : function.all()) {
      const Op op = function.op(value);
      if (opens_construct(op)) nesting_ = std::max(nesting_, ++depth);
      if (closes_construct(op)) --depth;
      if (op == Op::Break) ++notes_[function.target_of(value)].breaks;
      if (op == Op::EndScope) plan_scope(function.begin_of(value));
    }
  }

  [[nodiscard]] bool has_work() const { return has_work_; }
  [[nodiscard]] uint32_t nesting() const { return nesting_; }
  /// How many breaks a scope loses, or the arms of an if.
  [[nodiscard]] uint32_t dropped(Value construct) const { return notes_[construct].dropped; }

 private:
  struct Note {
    uint32_t breaks = 0;
    uint32_t dropped = 0;
  };

  void plan_scope(Value scope) {
    scope_ = scope;
    is_loop_body_ = function_[scope].get<ScopeKind>(field::kScopeKind) == ScopeKind::LoopBody;
    Note& note = notes_[scope];
    if (!is_loop_body_ && note.breaks > costs_.max_dropped_breaks) return;
    const Range body = function_.body(scope);
    const uint32_t dropped = plan_tail(body, 0);
    // Other scopes than a loop's body gain nothing unless they vanish.
    const bool vanishes = dropped + (ends_in_exit(body) ? 1 : 0) == note.breaks;
    if (is_loop_body_ || vanishes) note.dropped = dropped;
    has_work_ |= note.dropped != 0;
  }

  [[nodiscard]] bool ends_in_exit(Range range) const {
    return function_.ends_in_break(range) && function_.target_of(function_.last_in(range)) == scope_;
  }

  /// Goes backwards through a range that leads to the scope's end, through `rest_size` more instructions.
  /// Returns the number of breaks that its ifs drop.
  uint32_t plan_tail(Range range, uint32_t rest_size) {
    uint32_t dropped = 0;
    bool passed_an_if = false;
    const uint32_t too_large = costs_.max_copied_size + 1;
    for (Value value = range.last; value != range.first && dropped < costs_.max_dropped_breaks;) {
      value = previous(value);
      const Op op = function_.op(value);
      if (op == Op::Break) {
        rest_size = function_.target_of(value) == scope_ ? 0 : too_large;
      } else if (closes_construct(op)) {
        value = function_.begin_of(value);
        if (op == Op::EndIf) {
          if (passed_an_if && is_loop_body_ && held_words(value) > costs_.max_held_words) break;
          notes_[value].dropped = plan_if(value, rest_size);
          dropped += notes_[value].dropped;
          passed_an_if |= notes_[value].dropped == 0;
        }
        rest_size = too_large;
      } else if (has(op, trait::kAlu | trait::kFloating) || op == Op::Phi || op == Op::Vec || op == Op::Extract) {
        rest_size += costs_.size_of(op);
      } else {
        rest_size = too_large;
      }
    }
    return dropped;
  }

  uint32_t plan_if(Value branch, uint32_t rest_size) {
    const bool then_jumps = function_.ends_in_break(function_.arm(branch, 0));
    const bool else_jumps = function_.ends_in_break(function_.arm(branch, 1));
    if (then_jumps == else_jumps && (then_jumps || rest_size > costs_.max_copied_size)) return 0;
    uint32_t dropped = 0;
    for (uint32_t which : {0U, 1U}) {
      const Range arm = function_.arm(branch, which);
      dropped += plan_tail(arm, rest_size) + (ends_in_exit(arm) ? 1 : 0);
    }
    return dropped;
  }

  /// The size of the values that a continuing arm of the if makes for the scope's phis.
  [[nodiscard]] uint32_t held_words(Value branch) const {
    const Range arm = function_.arm(branch, ends_in_exit(function_.arm(branch, 0)) ? 0 : 1);
    if (!ends_in_exit(arm)) return 0;
    const uint32_t edge = function_[function_.last_in(arm)].get(field::kEdge);
    uint32_t words = 0;
    for (Value phi : function_.phis(function_.end_of(scope_))) {
      const Value source = function_.arg(phi, edge);
      if (source > branch && !has(function_.op(source), trait::kFloating)) words += function_.type(phi).components;
    }
    return words;
  }

  const Function& function_;
  const Costs& costs_;
  PerValue<Note> notes_;
  Value scope_ = kNone;
  bool is_loop_body_ = false;
  bool has_work_ = false;
  uint32_t nesting_ = 0;
};

class Mover : public Rebuilder {
 public:
  Mover(Function& function, Context& context, const Plan& plan)
      : Rebuilder(function, context.workspace, simplifier_of(function), kNoOps),
        plan_(plan),
        nesting_(plan.nesting()) {}

 private:
  /// What runs when an arm's end is reached: the rest of the range around its if, and then that range's own sequel.
  struct Sequel {
    Value branch;
    uint32_t arm;
    Range rest;
    const Sequel* outer;
  };

  void visit_scope(Value scope) override {
    const uint32_t dropped = plan_.dropped(scope);
    if (dropped == 0 || nesting_ + dropped > kShallowNesting) return Rebuilder::visit_scope(scope);
    nesting_ += dropped;
    set_target(scope, b.begin_scope(old[scope].get<ScopeKind>(field::kScopeKind)));
    std::vector<Value> values;
    visit_tail(scope, old.body(scope), nullptr, values);
    finish_join(old.end_of(scope), b.end_scope(values));
    nesting_ -= dropped;
  }

  /// Copies all from the range's start to the scope's end, and gives the values for the scope's phis.
  void visit_tail(Value scope, Range range, const Sequel* sequel, std::vector<Value>& values) {
    const Value end = old.end_of(scope);
    Value stop = range.first;
    for (; stop != range.last; stop = next(opens_construct(old.op(stop)) ? old.end_of(stop) : stop)) {
      if (old.op(stop) == Op::If ? plan_.dropped(stop) != 0 : leaves(stop, scope)) break;
    }
    visit_range({range.first, stop});
    if (!b.reachable()) return;
    if (stop != range.last) {
      if (old.op(stop) == Op::If) return visit_taking_if(scope, stop, range, sequel, values);
      collect_edge(end, old[stop].get(field::kEdge), values);
    } else if (sequel != nullptr) {
      for (Value phi : old.phis(old.end_of(sequel->branch))) {
        if (live[phi]) set(phi, map_arg(phi, sequel->arm));
      }
      visit_tail(scope, sequel->rest, sequel->outer, values);
    } else if (old.phis(end).size() != 0) {
      collect_edge(end, old[next(end)].arg_count - 1, values);
    }
  }

  void visit_taking_if(Value scope, Value branch, Range range, const Sequel* outer, std::vector<Value>& values) {
    b.begin_if(map_arg(branch, 0), old[branch].get<Hint>(field::kHint));
    Sequel sequel{branch, 0, {next(old.end_of(branch)), range.last}, outer};
    visit_tail(scope, old.arm(branch, sequel.arm), &sequel, values);
    b.begin_else(values);
    values.clear();
    sequel.arm = 1;
    visit_tail(scope, old.arm(branch, sequel.arm), &sequel, values);
    const Values joined = b.end_if(values);
    values.assign(joined.begin(), joined.end());
  }

  [[nodiscard]] bool leaves(Value value, Value scope) const {
    return old.op(value) == Op::Break && old.target_of(value) == scope;
  }

  const Plan& plan_;
  uint32_t nesting_;  // The deepest that the new function can be, here.
};

}  // namespace

bool loop_last_continue(Shader& shader, Context& context) {
  if (!contains(shader.body, Op::Scope)) return false;
  const Plan plan(shader.body, context.options.costs);
  if (plan.has_work()) Mover(shader.body, context, plan).run();
  return plan.has_work();
}

}  // namespace kiln::opt
