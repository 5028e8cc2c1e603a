#include "opt/overlap_plan.h"

#include <algorithm>

namespace kiln::opt {
namespace {

using namespace ir;

/// No longer if is divided, and a run is given up after so many instructions without a fetch. So the search is linear.
constexpr uint32_t kLongestStatement = 600;
/// A run must hide this many cycles for each word that it holds, and for one more that stands for its second branches.
/// On real shaders, asking less gains 1% of latency and loses more than that of occupancy.
constexpr uint32_t kCyclesPerHeldWord = 20;

bool is_fetch(Op op) { return op == Op::ImageSample || op == Op::ImageGather || op == Op::ImageLoad; }

/// Whether it gives the same later, and under another branch on the same condition.
bool can_be_late(const Inst& inst) {
  return has(inst.op, trait::kAlu) || inst.op == Op::Phi || inst.op == Op::Vec || inst.op == Op::Extract;
}

}  // namespace

bool OverlapPlan::may_fetch(const Function& function) {
  return function.may_have(Op::ImageSample) || function.may_have(Op::ImageGather) || function.may_have(Op::ImageLoad);
}

OverlapPlan::OverlapPlan(const Function& function, const Costs& costs) : function_(function), costs_(costs) {
  const Value end = function.all().last;
  Value fetch = kNone;
  for (Value value = function.all().first; value < end; value = next(value)) {
    if (function.op(value) != Op::If) continue;
    while (fetch < end && (fetch < value || !is_fetch(function.op(fetch)))) fetch = next(fetch);
    if (fetch > function.end_of(value)) continue;
    if (first_ == kNone) facts_.reset(function.size());
    if (const std::optional<Run> run = plan_run(value)) {
      runs_.push_back(*run);
      value = previous(run->between.last);
    }
  }
}

bool OverlapPlan::is_reloaded(Value value) const {
  const Op op = function_.op(value);
  if (op == Op::Extract) return function_.op(function_.arg(value, 0)) != op && is_reloaded(function_.arg(value, 0));
  if (!function_[value].is_pure() || (op != Op::Descriptor && op != Op::LoadBuffer && op != Op::LoadPush)) return false;
  return std::ranges::all_of(function_.args(value), [&](Value arg) {
    return function_.is_constant(arg) || (function_.op(arg) == Op::Descriptor && is_reloaded(arg));
  });
}

/// Returns false if the statement cannot be part of the run.
bool OverlapPlan::find_waiting(Range statement, Share& share) {
  const auto waits = [&](Value value) { return value >= first_ && facts_[value].is_waiting; };
  open_ifs_.clear();
  Value last_closed = kNone;
  for (Value value : statement) {
    const Inst& inst = function_[value];
    Fact& fact = facts_[value] = {};
    if (has(inst.op, trait::kFloating) || inst.op == Op::Else) continue;
    if (inst.op == Op::EndIf) {
      last_closed = open_ifs_.back();
      open_ifs_.pop_back();
      continue;
    }
    fact.is_waiting = std::ranges::any_of(function_.args(value), waits) ||
                      (!open_ifs_.empty() && waits(open_ifs_.back())) || (inst.op == Op::Phi && waits(last_closed));
    if (inst.op == Op::If) {
      open_ifs_.push_back(value);
    } else if (has(inst.op, trait::kControl | trait::kEffect) || (fact.is_waiting && !can_be_late(inst))) {
      return false;
    } else if (is_fetch(inst.op) && !open_ifs_.empty()) {
      fact.is_waiting = fact.is_early = share.has_guarded_fetch = true;
    } else if (inst.op == Op::Extract && is_fetch(function_.op(function_.arg(value, 0)))) {
      // Channels are held one by one, so that the unused ones take no register.
      const Value fetch = function_.arg(value, 0);
      const bool is_beside_it = fetch > statement.first && (open_ifs_.empty() || !waits(open_ifs_.back()));
      fact.is_early = is_beside_it || !fact.is_waiting;
    } else {
      // Inside an if, arithmetic is early only if something early needs it.
      const bool has_choice = can_be_late(inst) || is_reloaded(value);
      fact.is_early = !fact.is_waiting && (open_ifs_.empty() || !has_choice);
    }
  }
  return true;
}

void OverlapPlan::hold_operands(Value late, Share& share) {
  for (Value arg : function_.args(late)) {
    if (arg < first_ || !facts_[arg].is_early || facts_[arg].is_held || is_reloaded(arg)) continue;
    facts_[arg].is_held = true;
    const Type type = function_.type(arg);
    share.held_words += type == kBool ? 0 : (type.bytes() + 3) / 4;
  }
}

/// Walks the if and its phis upwards, so that each value's users have been seen.
void OverlapPlan::divide_if(Range statement, Share& share) {
  const auto take_in = [&](Value branch, Fact content) {
    facts_[branch].is_early |= content.is_early;
    facts_[branch].is_late |= content.is_late;
  };
  open_ifs_.clear();
  for (Value value = statement.last; value != statement.first;) {
    value = previous(value);
    const Op op = function_.op(value);
    Fact& fact = facts_[value];
    if (has(op, trait::kFloating) || op == Op::Else) continue;
    if (op == Op::EndIf) {
      open_ifs_.push_back(function_.begin_of(value));
      for (Value phi : function_.phis(value)) take_in(open_ifs_.back(), facts_[phi]);
      continue;
    }
    if (op == Op::If) {
      open_ifs_.pop_back();
    } else {
      fact.is_late = !fact.is_early;
    }
    if (!open_ifs_.empty()) take_in(open_ifs_.back(), fact);
    if (!fact.is_early) continue;
    share.early_size += costs_.size_of(op);
    for (Value arg : function_.args(value)) {
      if (arg > statement.first && !has(function_.op(arg), trait::kFloating)) facts_[arg].is_early = true;
    }
  }
}

/// Whether the if fetches, has no effect or jump, and reads nothing that is waiting.
bool OverlapPlan::fetches_by_itself(Range statement) const {
  const auto waits = [&](Value arg) { return arg >= first_ && arg < statement.first && facts_[arg].is_waiting; };
  bool fetches = false;
  for (Value value : statement) {
    const Op op = function_.op(value);
    if (op == Op::Loop || op == Op::Break || has(op, trait::kEffect)) return false;
    if (std::ranges::any_of(function_.args(value), waits)) return false;
    fetches |= is_fetch(op);
  }
  return fetches;
}

/// The best run that starts at this if, if any is worth making.
std::optional<OverlapPlan::Run> OverlapPlan::plan_run(Value first) {
  first_ = first;
  std::optional<Run> best;
  int64_t best_gain = 0;
  uint32_t fetching_ifs = 0;
  uint32_t since_fetch = 0;
  uint32_t held_words = 0;
  Value last_fetch = first;
  const auto consider = [&](Run run, uint32_t hidden_cycles) {
    const int64_t gain = int64_t{hidden_cycles} - int64_t{kCyclesPerHeldWord} * (held_words + 1);
    if (gain <= best_gain) return;
    best_gain = gain;
    best = run;
  };
  for (Range statement{first, first}; statement.last < function_.all().last;) {
    const Op op = function_.op(statement.first = statement.last);
    if (has(op, trait::kControl) && op != Op::If) break;
    statement.last = op == Op::If ? function_.phis(function_.end_of(statement.first)).last : next(statement.first);
    Share share;
    if (Range{last_fetch, statement.last}.size() > kLongestStatement) break;
    if (op == Op::If && fetching_ifs != 0 && fetches_by_itself(statement))
      consider({{first, statement.first}, statement}, fetching_ifs * costs_.fetch_latency);
    if (!find_waiting(statement, share)) break;
    divide_if(statement, share);
    for (Value value : statement) {
      if (facts_[value].is_late) hold_operands(value, share);
    }
    held_words += share.held_words;
    if (held_words > costs_.max_awaiting_words) break;
    since_fetch += share.early_size;
    if (share.has_guarded_fetch) {
      ++fetching_ifs;
      since_fetch = 0;
      last_fetch = statement.last;
    }
    const uint32_t hidden = (fetching_ifs - 1) * costs_.fetch_latency + std::min(since_fetch, costs_.fetch_latency);
    consider({{first, statement.last}, {statement.last, statement.last}}, hidden);
  }
  return best;
}

}  // namespace kiln::opt
