// Keeps the four lanes of a quad together wherever something reads the quad. Vulkan leaves a derivative undefined after
// a discard and in divergent control flow, but real shaders sample there, and their authors expect the level of detail
// that they would get outside. So the lanes that would be missing stay on as passengers (see passengers.h):
//
//   if c { x = image_sample ... }; y = phi x, z
//     =>    if (quad_any c) { x = image_sample ...; s = select c, x, z }; y = phi s, z
//
//  - A terminated lane is demoted instead.
//  - A divergent if that reads a quad is entered by whole quads.
//  - A divergent scope or loop that reads a quad is left by whole quads. A lane that breaks puts its results aside.
//
// Passengers compute like the others, but nothing may come of it. They store nothing and count in no vote. Where an
// index or an address could be wild, they borrow that of a lane that is no passenger. And they never run alone what
// could fault or hang: before that, a wave of nothing but passengers skips to where other lanes wait.
//
// All this ends with the last outermost statement that reads a quad or, if the shader keeps its helpers, that looks at
// any other lane. After it, the back end must stop the helpers, discarded lanes among them, before any operation that
// needs company.
#include <utility>
#include <vector>

#include "ir/divergence.h"
#include "opt/passengers.h"
#include "opt/passes.h"
#include "opt/quad_plan.h"
#include "opt/scan.h"
#include "opt/select_components.h"

namespace kiln::opt {
namespace {

using namespace ir;

class QuadKeeper : public Rebuilder {
 public:
  QuadKeeper(Shader& shader, Context& context, const QuadPlan& plan)
      : Rebuilder(shader.body, context.workspace, simplifier_of(shader.body)), plan_(plan), passengers_(shader, b) {
    exit_of_.reset(old.size());
  }

 private:
  /// The end of a divergent arm, scope or loop, to which passengers can skip.
  struct Exit {
    Construct target;
    std::vector<Value> values;  // What they bring to its phis.
    bool by_quads = false;      // If so it has no phis, and the variables below instead.
    uint32_t has_left = 0;
    std::vector<uint32_t> results;
    uint32_t open_arms = 0;  // Divergent ones, since this exit began.
  };

  void visit_function() override {
    passengers_.start();
    Rebuilder::visit_function();
  }

  Value visit(Value value) override {
    const Inst& inst = old[value];
    if (!plan_.covers(value)) return copy(value);
    if (inst.op == Op::Demote || inst.op == Op::Terminate) return visit_discard(value);
    if (!passengers_.may_exist()) return copy(value);
    // Terminated lanes are helpers, whose stores the back end leaves out.
    if (has(inst.op, trait::kEffect) && inst.op != Op::Barrier && passengers_.may_ride()) return without_riders(value);
    if (!needs_company(inst.op)) return copy(value);

    ensure_company();
    const Value operand = map_arg(value, 0);
    if (counts_lanes(inst.op))
      return passengers_.across_others(inst, operand, inst.arg_count > 1 ? map_arg(value, 1) : kNone);
    if (!old[old.arg(value, 0)].is(flag::kDivergent)) return copy(value);
    const bool is_uniform = inst.op == Op::Descriptor && !inst.is(flag::kNonUniform);
    const Value safe = is_uniform ? passengers_.of_first_lane(operand) : passengers_.lent(operand);
    return b.emit(inst.op, inst.type, {safe}, inst.imm, static_cast<uint8_t>(inst.flags & ~flag::kDivergent));
  }

  Value visit_discard(Value discard) {
    const Value lanes = passengers_.unless_rider(map_arg(discard, 0));
    b.emit(Op::Demote, kVoid, {lanes});
    if (old.op(discard) == Op::Terminate) {
      passengers_.terminate(lanes);
      after_losing_lanes();
    }
    return kNone;
  }

  Value without_riders(Value effect) {
    const size_t results = old.type(effect) == kVoid ? 0 : 1;
    const Value nothing = results == 0 ? kNone : passengers_.zeros(old.type(effect));
    b.begin_if(b.alu(Op::Not, passengers_.is_rider()));
    const Value result = copy(effect);
    b.begin_else({&result, results});
    const Values joined = b.end_if({&nothing, results});
    return joined.empty() ? nothing : joined[0];
  }

  /// Takes the innermost exit unless a lane of the wave, or with `quad_any` of the quad, is no passenger.
  void leave_unless(Op any) {
    b.begin_if(b.alu(Op::Not, b.emit(any, kBool, {b.alu(Op::Not, passengers_.is_passenger())})));
    b.jump(exits_.back().target, exits_.back().values);
    b.begin_else();
    b.end_if();
    may_be_alone_ = false;
  }

  /// Outside all divergent constructs there is company anyway, since the wave ends with its last pixel.
  void ensure_company() {
    if (may_be_alone_ && passengers_.may_exist() && !exits_.empty()) leave_unless(Op::VoteAny);
  }

  /// Passengers take edges that no lane took before, and must not go on to branch on what is undefined.
  void collect_edge(Value join, uint32_t edge, std::vector<Value>& values) override {
    const size_t first = values.size();
    Rebuilder::collect_edge(join, edge, values);
    if (!plan_.covers(join) || !passengers_.may_exist()) return;
    for (Value& value : std::span(values).subspan(first)) {
      if (b.function().op(value) == Op::Undef) value = passengers_.zeros(b.type(value));
    }
  }

  /// What lanes that skip a construct bring to its phis: if there is one, the value that the phi had before it.
  std::vector<Value> stand_ins(Value construct) {
    const Value end = old.end_of(construct);
    std::vector<Value> values;
    for (Value phi : old.phis(end)) {
      if (!is_needed(end, phi)) continue;
      Value earlier = kNone;
      for (Value source : old.args(phi)) {
        if (source < construct && old.op(source) != Op::Undef) earlier = source;
      }
      values.push_back(earlier != kNone ? map(earlier) : passengers_.zeros(old.type(phi)));
    }
    return values;
  }

  [[nodiscard]] bool loses_lanes(Value construct) const {
    const QuadPlan::Contents contents = plan_.of(construct);
    return contents.terminates || contents.outermost_target < construct;
  }

  /// Quads of nothing but passengers leave a scope or loop. That waits for the end of any divergent arm, in which
  /// a quad may lack lanes, or carry riders that have not left.
  void after_losing_lanes() {
    may_be_alone_ = true;
    if (!exits_.empty() && exits_.back().by_quads && exits_.back().open_arms == 0) leave_unless(Op::QuadAny);
  }

  void after_construct(Value construct, bool was_alone) {
    may_be_alone_ = was_alone;
    if (loses_lanes(construct)) after_losing_lanes();
  }

  void visit_if(Value branch) override {
    if (!plan_.covers(branch)) return Rebuilder::visit_if(branch);
    const bool was_alone = may_be_alone_;
    plan_.parts_quads(branch) ? visit_if_by_quads(branch) : Rebuilder::visit_if(branch);
    after_construct(branch, was_alone);
  }

  void visit_arm(Value branch, uint32_t which, std::vector<Value>& values) override {
    if (!plan_.covers(branch)) return Rebuilder::visit_arm(branch, which, values);
    const bool was_alone = may_be_alone_;
    const bool divergent = old[branch].is(flag::kDivergent);
    const QuadPlan::Contents& contents = plan_.of_arm(branch, which);
    if (divergent) may_be_alone_ = !contents.reads_quad;
    const bool has_exit = divergent && contents.needs_company && (passengers_.may_exist() || contents.terminates);
    if (has_exit) {
      std::vector<Value> skipping = stand_ins(branch);
      exits_.push_back({.target = b.begin_scope(), .values = std::move(skipping)});
    }
    const bool parts_exit = divergent && !exits_.empty();
    if (parts_exit) ++exits_.back().open_arms;
    // Unlike the base class, this does not take the condition as known: in riders it is the opposite.
    visit_range(old.arm(branch, which));
    if (b.reachable()) collect_edge(old.end_of(branch), which, values);
    if (parts_exit) --exits_.back().open_arms;
    if (has_exit) {
      exits_.pop_back();
      const Values joined = b.end_scope(values);
      values.assign(joined.begin(), joined.end());
    }
    may_be_alone_ = was_alone;
  }

  /// A quad may have to run both arms, so each gets an if of its own.
  void visit_if_by_quads(Value branch) {
    const Value end = old.end_of(branch);
    const uint32_t first = plan_.of_arm(branch, 0).reads_quad ? 0 : 1;
    const bool has_second = old.last_in(old.arm(branch, 1 - first)) != kNone;
    std::vector<Value> values;
    if (has_second) {
      values = stand_ins(branch);
    } else {
      collect_edge(end, 1 - first, values);
    }
    visit_arm_alone(branch, first, values, !has_second);
    if (has_second) visit_arm_alone(branch, 1 - first, values, true);
    finish_join(end, values);
  }

  /// Replaces `values` by the arm's in the lanes that take it, and unless `riders_keep_theirs` in those that ride.
  void visit_arm_alone(Value branch, uint32_t which, std::vector<Value>& values, bool riders_keep_theirs) {
    const Value condition = map_arg(branch, 0);
    const Value taken = which == 0 ? condition : b.alu(Op::Not, condition);
    const bool by_quads = plan_.of_arm(branch, which).reads_quad;
    const Value enters = by_quads ? b.emit(Op::QuadAny, kBool, {passengers_.unless_passenger(taken)}) : taken;
    b.begin_if(enters, old[branch].get<Hint>(field::kHint));
    if (by_quads) passengers_.begin_arm(taken);
    std::vector<Value> made;
    visit_arm(branch, which, made);
    if (by_quads) passengers_.end_arm();
    for (size_t n = 0; by_quads && riders_keep_theirs && n < made.size(); ++n)
      made[n] = select_components(b, taken, made[n], values[n]);
    b.begin_else(made);
    const Values joined = b.end_if(values);
    values.assign(joined.begin(), joined.end());
  }

  /// Prepares the exit of a scope or loop that is about to begin.
  Exit plan_exit(Value construct) {
    Exit exit{.values = stand_ins(construct), .by_quads = plan_.parts_quads(construct)};
    if (!exit.by_quads) return exit;
    for (Value initial : std::exchange(exit.values, {})) exit.results.push_back(passengers_.declare(initial));
    exit.has_left = passengers_.begin_body();
    return exit;
  }

  void enter(Value construct, Construct target, Exit exit) {
    set_target(construct, target);
    if (!old[construct].is(flag::kDivergent)) return;
    exit.target = target;
    exit_of_[construct] = static_cast<uint32_t>(exits_.size());
    exits_.push_back(std::move(exit));
  }

  void finish(Value construct, Values joined) {
    std::vector<Value> values(joined.begin(), joined.end());
    if (old[construct].is(flag::kDivergent)) {
      for (uint32_t result : exits_.back().results) values.push_back(passengers_.load(result));
      if (exits_.back().by_quads) passengers_.end_body(exits_.back().has_left);
      exits_.pop_back();
    }
    finish_join(old.end_of(construct), values);
  }

  /// The values for an edge to the end of a scope or loop. If whole quads leave it, they are put aside instead.
  std::vector<Value> take_edge(Value construct, uint32_t edge) {
    std::vector<Value> values;
    collect_edge(old.end_of(construct), edge, values);
    if (!plan_.parts_quads(construct)) return values;
    const Value rider = passengers_.is_rider();
    const Exit& exit = exits_[exit_of_[construct]];
    for (size_t n = 0; n < values.size(); ++n)
      passengers_.store(exit.results[n], select_components(b, rider, passengers_.load(exit.results[n]), values[n]));
    return {};
  }

  void visit_scope(Value scope) override {
    if (!plan_.covers(scope)) return Rebuilder::visit_scope(scope);
    const bool was_alone = may_be_alone_;
    Exit exit = plan_exit(scope);
    enter(scope, b.begin_scope(old[scope].get<ScopeKind>(field::kScopeKind)), std::move(exit));
    visit_range(old.body(scope));
    const Range phis = old.phis(old.end_of(scope));
    const uint32_t falling_out = phis.size() == 0 ? 0 : old[phis.first].arg_count - 1;
    finish(scope, b.end_scope(b.reachable() ? take_edge(scope, falling_out) : std::vector<Value>{}));
    after_construct(scope, was_alone);
  }

  void visit_loop(Value loop) override {
    if (!plan_.covers(loop)) return Rebuilder::visit_loop(loop);
    // A loop that is left by quads loses its passengers as soon as they are alone.
    const bool may_lose_company = !plan_.parts_quads(loop) && (old[loop].is(flag::kDivergent) || loses_lanes(loop));
    if (!may_lose_company) ensure_company();
    const bool was_alone = may_be_alone_;
    if (plan_.of(loop).terminates) passengers_.expect_terminated();
    Exit exit = plan_exit(loop);
    std::vector<Value> carried;
    collect_edge(loop, 0, carried);
    enter(loop, b.begin_loop(carried, old[loop].get<Hint>(field::kHint)), std::move(exit));
    bind_join(loop, carried);
    // Lanes that are no passengers end the loop some time, so passengers cannot keep it going.
    may_be_alone_ |= may_lose_company;
    ensure_company();
    visit_range(old.body(loop));
    carried.clear();
    if (b.reachable()) collect_edge(loop, 1, carried);
    finish(loop, b.end_loop(carried));
    after_construct(loop, was_alone);
  }

  void visit_break(Value jump) override {
    const Value target = old.target_of(jump);
    if (!plan_.covers(jump) || !plan_.parts_quads(target)) return Rebuilder::visit_break(jump);
    take_edge(target, old[jump].get(field::kEdge));
    const Exit& exit = exits_[exit_of_[target]];
    if (!old[jump].is(flag::kDivergent)) return b.jump(exit.target);
    passengers_.leave_body(exit.has_left);
  }

  const QuadPlan& plan_;
  Passengers passengers_;
  std::vector<Exit> exits_;
  PerValue<uint32_t> exit_of_;  // For an open divergent scope or loop, its place in `exits_`.
  bool may_be_alone_ = false;   // Whether all active lanes may be passengers, if there are any.
};

}  // namespace

bool whole_quads(Shader& shader, Context& context) {
  Function& function = shader.body;
  if (shader.stage != Stage::Fragment || !QuadPlan::may_have_work(shader)) return false;
  mark_divergence(function);
  const QuadPlan plan(shader);
  if (!plan.has_work()) {
    for (Value value : function.all()) function[value].flags &= ~flag::kDivergent;
    return false;
  }
  QuadKeeper(shader, context, plan).run();
  variables_to_ssa(shader, context);
  return true;
}

}  // namespace kiln::opt
