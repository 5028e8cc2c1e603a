// Plans where each value of a Low function is computed, without changing the function.
//
// A back end walks the function upwards. For each value that is needed it calls `place`, and then `demand` for whatever
// the instruction that it has chosen reads. Since every use lies below its definition, all the demands for a value are
// known by the time the walk reaches it, and a value that nobody has demanded needs no code.
//
// A value that the back end calls movable sinks. It goes just before its first use, into the innermost arm that holds
// all its uses, but into no loop, where it would be computed on every trip.
//
//   %x = fmul %a, %a            if %c {
//   if %c {               =>      %x = fmul %a, %a
//     store %x                    store %x
//   }                           }
//
// The definition still dominates every use, because its new arm encloses them all and its anchor is the first of them.
// Its operands still dominate it, because they are demanded at its new place.
#pragma once

#include <algorithm>
#include <vector>

#include "ir/function.h"
#include "ir/liveness.h"

namespace kiln::opt {

class Placement {
 public:
  struct Fact {
    uint32_t uses = 0;                  // By live instructions.
    uint32_t arm = 0;                   // The arm in which it is placed.
    uint32_t wanted_arm = 0;            // The innermost one that holds all its uses.
    ir::Value anchor = ir::kNone;       // It goes before this instruction, which is itself if it stays.
    ir::Value first_moved = ir::kNone;  // What goes before this one, in order, chained by next_moved.
    ir::Value next_moved = ir::kNone;
    ir::Value last_use = ir::kNone;
    ir::Value twin = ir::kNone;  // An equal value that is hoisted from another arm, and that stands for this one.
    bool per_lane = false;       // The back end sets this where each lane has its own copy, and the wave not just one.
    bool live = false;
    bool needed = false;    // It is live, and some chosen instruction reads it.
    bool unproven = false;  // It is hoisted although the loop might not have got to it, and may be stale.
    bool hoisted = false;   // It leaves its loop; see invariants.h.
  };

  /// An arm of an if, or the body of a scope or loop. Arm 0 is the function's, and the others follow in program order.
  struct Arm {
    ir::Value opener = ir::kNone;
    uint32_t parent = 0;
    uint32_t depth = 0;
    uint32_t loops = 0;      // How many are around it, itself included.
    bool divergent = false;  // It, or an arm around it, belongs to a divergent construct.
  };

  /// Forgets the last function, finds the arms and counts the uses. The function must have its divergence marked.
  /// `visit` sees each live value, which spares the back end a walk of its own.
  template <typename Visit>
  void survey(const ir::Function& function, const ir::Liveness& live, Visit visit) {
    reset(function);
    uint32_t arm = 0;
    for (ir::Value value : function.all()) {
      const ir::Op op = function.op(value);
      Fact& fact = facts_[value];
      fact.arm = arm;
      if (ir::has(op, ir::trait::kControl)) arm = arm_after(value, arm);
      const bool closes = op == ir::Op::Else || ir::closes_construct(op);
      fact.live = live[closes ? function.begin_of(value) : value];
      if (!fact.live) continue;
      function.visit_args(value, [&](ir::Value arg) { ++facts_[arg].uses; });
      visit(value);
    }
  }

  /// The upward walk. `visit` sees each needed value but the phis, and must place it and demand its operands.
  template <typename Visit>
  void walk_upwards(Visit visit) {
    for (ir::Value value = ir::previous(function_->all().last); value != ir::kNone; value = ir::previous(value)) {
      Fact& fact = facts_[value];
      const ir::Op op = function_->op(value);
      if (!fact.live || op == ir::Op::Phi || ir::has(op, ir::trait::kFloating)) continue;
      fact.needed |= ir::has(op, ir::trait::kControl | ir::trait::kEffect);
      if (fact.needed) visit(value);
    }
  }

  /// Settles where the value goes. The demands that follow are made from there.
  void place(ir::Value value, bool movable);
  [[gnu::always_inline]] void demand(ir::Value value) {
    // Most values are defined and used in one arm, where the first use is all that there is to find.
    Fact& fact = facts_[value];
    if (ir::has(function_->op(value), ir::trait::kFloating)) return;
    if (fact.arm != here_.arm || (fact.needed && fact.wanted_arm != here_.arm)) return demand_at(value, here_);
    fact.last_use = std::max(fact.last_use, here_.anchor);
    fact.anchor = fact.needed ? std::min(fact.anchor, here_.anchor) : here_.anchor;
    fact.wanted_arm = here_.arm;
    fact.needed = true;
  }
  /// For an operand that is read from the other lanes of a quad. Those may not enter a divergent arm, so the operand
  /// does not sink into one.
  void demand_in_quad(ir::Value value);
  /// Demands the phi operands of the edge that leaves at a control instruction.
  void demand_edge_from(ir::Value marker);

  /// The walk has reached an instruction that may write memory, or a barrier, at which other waves go on to the
  /// writes below it.
  void note_write(ir::Value write) { next_write_ = write; }
  void note_barrier(ir::Value barrier) {
    if (next_write_ != ir::kNone) next_write_ = barrier;
  }
  /// Whether a write lies between the value that the walk has reached and its first use.
  [[nodiscard]] bool would_pass_write(ir::Value load) const {
    return next_write_ != ir::kNone && facts_[load].anchor > next_write_;
  }

  Fact& operator[](ir::Value value) { return facts_[value]; }
  const Fact& operator[](ir::Value value) const { return facts_[value]; }
  [[nodiscard]] const ir::Function& function() const { return *function_; }
  [[nodiscard]] const std::vector<Arm>& arms() const { return arms_; }

 private:
  struct Place {
    uint32_t arm = 0;
    ir::Value anchor = ir::kNone;
  };

  void reset(const ir::Function& function);
  uint32_t arm_after(ir::Value marker, uint32_t arm);
  /// The place just before the construct that holds this one.
  [[nodiscard]] Place lifted(Place place) const { return {arms_[place.arm].parent, arms_[place.arm].opener}; }
  void demand_at(ir::Value value, Place use);
  void demand_phi_operands(ir::Value join, uint32_t edge);

  const ir::Function* function_ = nullptr;
  ir::PerValue<Fact> facts_;
  std::vector<Arm> arms_;
  Place here_;                        // Where the last value was placed.
  ir::Value next_write_ = ir::kNone;  // The nearest instruction below from which on memory may change.
};

/// The phi operands of an empty else arm are wanted before the branch, so that the arm needs no code.
inline bool lacks_else(const ir::Function& function, ir::Value branch) {
  return function.last_in(function.arm(branch, 1)) == ir::kNone;
}

/// Stands for the edge on which a scope's body falls out at its end, which has the last operand of each phi.
inline constexpr uint32_t kLastEdge = UINT32_MAX;

inline ir::Value phi_operand(const ir::Function& function, ir::Value phi, uint32_t edge) {
  return function.arg(phi, edge < function[phi].arg_count ? edge : function[phi].arg_count - 1);
}

}  // namespace kiln::opt
