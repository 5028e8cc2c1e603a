#include "opt/unroll_plan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/builder.h"
#include "ir/evaluate.h"
#include "opt/partial_unroll.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// Bounds the time spent on instructions that fold away.
constexpr uint32_t kStepsPerInstruction = 16;
/// How many instructions the code may grow by for each one that folds away.
constexpr uint32_t kRoomPerSaving = 2;
constexpr uint32_t kMostCopies = 4096;

}  // namespace

UnrollPlan::UnrollPlan(const Shader& shader, const Liveness& live, const Costs& costs)
    : function_(shader.body), variables_(shader.variables), live_(live), costs_(costs) {
  const Function& function = shader.body;
  facts_.reset(function.size());
  for (Value value : function.all()) {
    if (function.is_constant(value)) facts_[value] = {.bits = function[value].imm, .known = true};
  }
  for (Value value = function.all().first; value < function.all().last; value = next(value)) {
    if (function.op(value) != Op::Loop || !live[value]) continue;
    run_loop(value);
    for (Value inner : Range{value, function.end_of(value)}) has_work_ |= copies(inner) != 0 || is_entered(inner);
    value = function.end_of(value);
  }
}

bool UnrollPlan::run(Range range) {
  for (Value value = range.first; value < range.last; value = next(value)) {
    const Op op = function_.op(value);
    ++tally_.steps;
    if (op == Op::Break) {
      facts_[function_.target_of(value)].left = true;
      tally_.unsettling += function_.target_of(value) < nearest_loop_ ? 1 : 0;
      return false;
    }
    if (opens_construct(op)) {
      if (live_[value] && op == Op::Loop) run_loop(value);
      if (live_[value] && op != Op::Loop && !(op == Op::If ? run_if(value) : run_scope(value))) return false;
      value = function_.end_of(value);
    } else if (live_[value] && op != Op::Phi && !has(op, trait::kFloating)) {
      run_instruction(value);
    }
  }
  return true;
}

void UnrollPlan::run_instruction(Value value) {
  const Op op = function_.op(value);
  tally_.unsettling += accesses_variable(op) ? 1 : 0;
  if (accesses_variable(op) && facts_[function_.arg(value, 0)].known) {
    const Variable& variable = variables_[function_[value].get(field::kVariable)];
    if (uint64_t{variable.count} * variable.element.components <= costs_.max_promoted_words)
      tally_.indexing |= facts_[function_.arg(value, 0)].counters;
    return;
  }
  facts_[value].known = has(op, trait::kAlu) && fold(value);
  if (!facts_[value].known) {
    tally_.size += op == Op::Barrier ? costs_.barrier : costs_.size_of(op);
  } else {
    tally_.saved += has(op, trait::kSlow) ? costs_.slow_operation : costs_.size_of(op);
    tally_.decisions += function_.type(value) == kBool ? 1 : 0;
  }
}

bool UnrollPlan::fold(Value value) {
  const Inst& inst = function_[value];
  std::array<Scalar, 3> operands{};
  bool all_known = true;
  facts_[value].counters = 0;
  facts_[value].base = kNone;
  for (uint32_t n = 0; n < inst.arg_count; ++n) {
    const Value arg = function_.arg(value, n);
    operands[n] = {function_.type(arg), facts_[arg].bits};
    all_known &= facts_[arg].known;
    facts_[value].counters |= facts_[arg].counters;
    if (facts_[arg].known && settles(inst.op, inst.type, facts_[arg].bits)) {
      facts_[value].bits = facts_[arg].bits;
      return true;
    }
  }
  if (!all_known) return inst.arg_count == 2 && fold_in_part(value);
  facts_[value].bits = evaluate(inst.op, inst.type, operands, function_.float_mode) & inst.type.mask();
  return true;
}

/// Follows sums of a word and constants, and decides the comparisons that bounds allow.
bool UnrollPlan::fold_in_part(Value value) {
  const Op op = function_.op(value);
  const Type type = function_.type(function_.arg(value, 0));
  Fact& fact = facts_[value];
  const bool adds = (op == Op::IAdd || op == Op::ISub) && type == k32;
  if (!adds && (fact.counters == 0 || !compares_words(op, type))) return false;
  const Progression left = sum_of(function_.arg(value, 0));
  const Progression right = sum_of(function_.arg(value, 1));
  if (!adds) {
    const std::optional<bool> result = decide(function_, op, left, right);
    fact.bits = result == true ? 1 : 0;
    return result.has_value();
  }
  if (right.base == kNone || (left.base == kNone && op == Op::IAdd)) {
    fact.base = right.base == kNone ? left.base : right.base;
    fact.bits = static_cast<uint32_t>(op == Op::IAdd ? left.start + right.start : left.start - right.start);
  }
  return false;
}

Progression UnrollPlan::sum_of(Value value) const {
  const Fact& fact = facts_[value];
  return fact.known || fact.base != kNone ? Progression{fact.base, static_cast<int32_t>(fact.bits)}
                                          : split_sum(function_, value);
}

bool UnrollPlan::run_if(Value branch) {
  const Value end = function_.end_of(branch);
  if (const Fact& condition = facts_[function_.arg(branch, 0)]; condition.known) {
    const uint32_t which = condition.bits != 0 ? 0 : 1;
    ++tally_.decisions;
    tally_.deciding |= condition.counters & ~(branch == counted_branch_ ? own_counter() : 0);
    if (!run(function_.arm(branch, which))) return false;
    take_edge(end, which, condition.counters);
    return true;
  }
  tally_.size += costs_.kept_branch;
  forget_phis(end);
  const bool then_ends = run(function_.arm(branch, 0));
  return run(function_.arm(branch, 1)) || then_ends;
}

bool UnrollPlan::run_scope(Value scope) {
  facts_[scope].left = false;
  return run(function_.body(scope)) || facts_[scope].left;
}

void UnrollPlan::run_loop(Value loop) {
  const Tally before = tally_;
  const Value outer = std::exchange(nearest_loop_, loop);
  const Value outer_branch = counted_branch_;
  ++depth_;
  tally_.indexing = tally_.deciding = 0;
  if (!facts_[loop].stays && try_unrolling(loop)) {
    ++tally_.unsettling;
    // An outer loop that sets this one's bounds must be unrolled for this one to be.
    if ((tally_.indexing & own_counter()) != 0) tally_.indexing |= tally_.deciding;
  } else {
    tally_ = before;
    run_kept_loop(loop);
  }
  tally_.indexing |= before.indexing;
  tally_.deciding |= before.deciding;
  --depth_;
  nearest_loop_ = outer;
  counted_branch_ = outer_branch;
}

/// Each loop around it would walk it again, which is quadratic in a deep nest; so it is walked only until it is
/// settled.
void UnrollPlan::run_kept_loop(Value loop) {
  Fact& fact = facts_[loop];
  const Tally before = tally_;
  fact.stays = true;
  ++tally_.kept_loops;
  if (fact.settled) {
    tally_.size += fact.bits;
    return;
  }
  tally_.size += costs_.kept_branch;
  forget_phis(loop);
  if (depth_ == 1 && !contains(function_, function_.body(loop), Op::Loop)) return;
  run(function_.body(loop));
  fact.settled = tally_.unsettling == before.unsettling;
  fact.bits = tally_.size - before.size;
}

/// Loops that lie deeper than there are bits share the last.
uint8_t UnrollPlan::own_counter() const { return 1U << std::min(depth_ - 1, 7U); }

bool UnrollPlan::try_unrolling(Value loop) {
  const Hint hint = function_[loop].get<Hint>(field::kHint);
  if (hint == Hint::Never || (hint == Hint::None && has_continue(loop))) return false;
  Trial trial{.loop = loop, .exit = find_counted_exit(function_, loop)};
  counted_branch_ = trial.exit.branch;
  for (uint32_t trips = 0;; ++trips) {
    const Tally before = tally_;
    take_edge(loop, trips == 0 ? 0 : 1, own_counter());
    bool repeats = run(function_.body(loop));
    if (trips == 0) note_first_trip(trial);
    const bool has_end_ahead = repeats && trial.last && trial.last->latest > trips;
    if (repeats && !has_end_ahead && tally_.decisions == before.decisions) return false;
    if (has_end_ahead && trips == trial.typical_trip && (tally_.deciding & own_counter()) == 0) {
      const uint32_t whole_trips = trial.last->latest + (is_at_bottom(function_, loop, trial.exit) ? 1 : 0);
      repeat_last_trip(before, whole_trips - (trips + 1));
      trips = trial.last->latest;
      repeats = false;
    }
    if (!is_within_limits(trial, trips)) return false;
    if (repeats) continue;
    facts_[loop].copies = std::max(facts_[loop].copies, static_cast<uint16_t>(trips + 1));
    return true;
  }
}

void UnrollPlan::note_first_trip(Trial& trial) {
  trial.first = tally_;
  const LoopExit top = find_top_test(function_, trial.loop);
  facts_[trial.loop].entered |= top.branch != kNone && facts_[top.condition].known;
  if (trial.exit.branch == kNone) return;
  for (uint32_t n = 0; n < 2; ++n) {
    Progression& side = trial.exit.sides.at(n);
    const Progression now = sum_of(function_.arg(trial.exit.condition, n));
    // What is known of a value that the loop changes in some other way holds for this trip only.
    if (side.base > trial.loop && (facts_[side.base].counters & own_counter()) != 0) return;
    side = {now.base, now.start, side.step};
  }
  trial.last = find_last_trip(function_, trial.exit);
  for (Value phi : function_.phis(trial.loop)) {
    const bool is_known_only_at_first = facts_[phi].known && progression_of(function_, trial.loop, phi).step == 0;
    if (is_known_only_at_first) trial.typical_trip = 1;
  }
}

void UnrollPlan::repeat_last_trip(const Tally& before, uint64_t times) {
  tally_.size += (tally_.size - before.size) * times;
  tally_.kept_loops += (tally_.kept_loops - before.kept_loops) * times;
  tally_.saved += (tally_.saved - before.saved) * times;
  tally_.steps += (tally_.steps - before.steps) * times;
}

bool UnrollPlan::is_within_limits(const Trial& trial, uint32_t trips) const {
  const bool hinted = function_[trial.loop].get<Hint>(field::kHint) == Hint::Always;
  // A hint around such loops marks the core of a kernel, which is worth more room than others.
  const bool indexes = (tally_.indexing & (hinted ? UINT8_MAX : own_counter())) != 0;
  // Copies of an inner loop save next to nothing.
  if (!hinted && !indexes && tally_.kept_loops != trial.first.kept_loops) return false;
  const auto scaled = [&](uint64_t limit) { return limit * costs_.unrolling_percent / 100; };
  const bool ends_by_bound = trial.last && trips == trial.last->latest;
  if (ends_by_bound && !indexes && trips - trial.last->earliest > scaled(costs_.uncertain_trips)) return false;
  const UnrollLimits& if_hinted = indexes ? costs_.hinted_indexing_loop : costs_.hinted_loop;
  const UnrollLimits& if_plain = indexes ? costs_.indexing_loop : costs_.plain_loop;
  const UnrollLimits& limits = hinted ? if_hinted : if_plain;
  // Work that no longer runs is worth some room, up to half as much again.
  const uint64_t saved = tally_.saved - trial.first.saved;
  const uint64_t growth = scaled(limits.growth + std::min<uint64_t>(kRoomPerSaving * saved, limits.growth / 2));
  return trips <= std::min<uint64_t>(scaled(limits.trips), kMostCopies) && tally_.size - trial.first.size <= growth &&
         tally_.steps - trial.first.steps <= growth * kStepsPerInstruction && tally_.steps < kMaxInstructions / 4;
}

bool UnrollPlan::has_continue(Value loop) const {
  const Range body = function_.body(loop);
  for (Value value = body.first; value < body.last; value = next(value)) {
    const Inst& inst = function_[value];
    if (inst.op == Op::Scope && inst.get<ScopeKind>(field::kScopeKind) == ScopeKind::LoopBody) return true;
    if (inst.op == Op::Loop) value = function_.end_of(value);
  }
  return false;
}

void UnrollPlan::take_edge(Value join, uint32_t edge, uint8_t counters) {
  const Range phis = function_.phis(join);
  incoming_.clear();
  for (Value phi : phis) {
    const Value source = function_.arg(phi, edge);
    Fact& fact = incoming_.emplace_back(facts_[source]);
    if (fact.known || function_.type(phi) != k32) continue;
    // A base that the loop makes is another value in each trip.
    const Progression sum = sum_of(source);
    fact.base = sum.base < nearest_loop_ ? sum.base : kNone;
    fact.bits = static_cast<uint32_t>(sum.start);
  }
  for (Value phi : phis) {
    facts_[phi] = incoming_[index(phi) - index(phis.first)];
    facts_[phi].counters |= counters;
  }
}

void UnrollPlan::forget_phis(Value join) {
  for (Value phi : function_.phis(join)) facts_[phi] = {};
}

}  // namespace kiln::opt
