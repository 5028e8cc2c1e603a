// Moves a discard, and what its condition is made of, above the work that it does not depend on. A wave whose pixels
// are all discarded ends there, and so skips that work.
//
//   x = lighting...; c = flt alpha, 0.5; terminate c    =>    c = flt alpha, 0.5; terminate c; x = lighting...
//
// Only a discard outside all constructs moves, and only past what cannot tell which lanes are there: no effect, no
// coherent load, and nothing that looks at other lanes, as a sample does for its level of detail. Where a quad is
// read later, a terminated lane must also still get the values that the source gives it for its neighbours' sake.
#include <vector>

#include "ir/quads.h"
#include "opt/passes.h"
#include "opt/quad_plan.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// No load is scheduled across a discard, so one is not moved for the sake of a few instructions.
constexpr uint32_t kLeastSkippedWork = 32;

bool notices_discard(const Function& function, Value value) {
  const Inst& inst = function[value];
  if (has(inst.op, trait::kAlu)) return false;
  return has(inst.op, trait::kEffect | trait::kCrossLane) || inst.op == Op::IsHelper ||
         (has(inst.op, trait::kLoad) && inst.get<bool>(field::kCoherent)) || reads_quad(function, value);
}

/// Whether `whole-quads` could make a terminated lane skip this part of the statement, or run it with another's
/// operand.
bool misleads_passenger(const Function& function, Range statement, Value value) {
  if (!needs_company(function.op(value))) return false;
  const bool stands_alone = statement.size() == 1;
  return function.op(value) != Op::Descriptor || !stands_alone || !function.is_constant(function.arg(value, 0));
}

Value last_quad_read(const Function& function) {
  Value value = previous(function.all().last);
  while (value != kNone && !reads_quad(function, value)) value = previous(value);
  return value;
}

/// The `moved` instructions, from `first` up to the discard, go before `first`.
struct Move {
  Value first;
  Value discard;
};

class DiscardPlan {
 public:
  DiscardPlan(const Function& function, const Costs& costs) : function_(function), costs_(costs) {
    for (Value value = function.all().first; value != function.all().last; value = next(value)) {
      const Op op = function.op(value);
      if (op == Op::Demote || op == Op::Terminate) plan(value);
      if (opens_construct(op)) value = function.end_of(value);
    }
  }

  std::vector<Move> moves;
  PerValue<uint8_t> moved;  // The mark means nothing outside the moves.

 private:
  /// Climbs one outermost statement at a time. It stops below the discard before, so all climbs together are linear.
  void plan(Value discard) {
    if (last_discard_ == kNone) moved.reset(function_.size());
    mark(discard);
    const bool makes_passengers = function_.op(discard) == Op::Terminate && discard < last_quad_read_;
    Move move{discard, discard};
    uint32_t skipped = 0;
    while (move.first != function_.all().first) {
      const Range statement = statement_before(move.first);
      if (!can_pass(statement, makes_passengers)) break;
      for (Value value : statement) {
        if (moved[value] != 0) mark(value);
        skipped += moved[value] != 0 ? 0 : costs_.size_of(function_.op(value));
      }
      move.first = statement.first;
    }
    if (skipped >= kLeastSkippedWork) moves.push_back(move);
    last_discard_ = discard;
  }

  void mark(Value value) {
    moved[value] = 1;
    for (Value arg : function_.args(value)) {
      if (arg > last_discard_) moved[arg] = 1;
    }
  }

  /// One instruction, or a construct with its phis.
  [[nodiscard]] Range statement_before(Value end) const {
    Value first = previous(end);
    while (function_.op(first) == Op::Phi) first = previous(first);
    return {closes_construct(function_.op(first)) ? function_.begin_of(first) : first, end};
  }

  [[nodiscard]] bool can_pass(Range statement, bool makes_passengers) const {
    for (Value value : statement) {
      if (notices_discard(function_, value) || (function_.op(value) == Op::Phi && moved[value] != 0)) return false;
      if (makes_passengers && misleads_passenger(function_, statement, value)) return false;
    }
    return true;
  }

  const Function& function_;
  const Costs& costs_;
  const Value last_quad_read_ = last_quad_read(function_);
  Value last_discard_ = kNone;  // The marks above it belong to earlier moves.
};

class DiscardMover : public Rebuilder {
 public:
  DiscardMover(Function& function, Workspace& workspace, const DiscardPlan& plan)
      : Rebuilder(function, workspace, simplifier_of(function)), plan_(plan) {}

 private:
  void visit_function() override {
    Value done = old.all().first;
    for (const Move& move : plan_.moves) {
      visit_range({done, move.first});
      done = next(move.discard);
      for (Value value : Range{move.first, done}) {
        if (plan_.moved[value] != 0) visit_range({value, next(value)});
      }
      skips_moved_ = true;
      visit_range({move.first, done});
      skips_moved_ = false;
    }
    visit_range({done, old.all().last});
  }

  Value visit(Value value) override {
    if (!skips_moved_ || plan_.moved[value] == 0) return copy(value);
    return old.type(value) == kVoid ? kNone : map(value);
  }

  const DiscardPlan& plan_;
  bool skips_moved_ = false;
};

}  // namespace

bool early_discard(Shader& shader, Context& context) {
  if (shader.stage != Stage::Fragment) return false;
  if (!contains(shader.body, Op::Terminate) && !contains(shader.body, Op::Demote)) return false;
  const DiscardPlan plan(shader.body, context.options.costs);
  if (plan.moves.empty()) return false;
  DiscardMover(shader.body, context.workspace, plan).run();
  return true;
}

}  // namespace kiln::opt
