#include "opt/lower/placement.h"

#include <algorithm>
#include <utility>

namespace kiln::opt {

using namespace ir;

void Placement::reset(const Function& function) {
  function_ = &function;
  facts_.reset(function.size());
  arms_.assign(1, Arm{});
  here_ = {};
  next_write_ = kNone;
}

uint32_t Placement::arm_after(Value marker, uint32_t arm) {
  const Inst& inst = (*function_)[marker];
  if (inst.op == Op::Break) return arm;
  const Arm current = arms_[arm];
  if (closes_construct(inst.op)) return current.parent;
  const Arm inner{.opener = marker,
                  .parent = arm,
                  .depth = current.depth + 1,
                  .loops = current.loops + (inst.op == Op::Loop ? 1 : 0),
                  .divergent = current.divergent || inst.is(flag::kDivergent)};
  arms_.push_back(inst.op == Op::Else ? current : inner);
  return static_cast<uint32_t>(arms_.size() - 1);
}

void Placement::place(Value value, bool movable) {
  Fact& fact = facts_[value];
  if (movable || fact.hoisted) {
    Place wanted{fact.wanted_arm, fact.anchor};
    // A load for the whole wave sinks only within its arm. In an inner one it would have no work to hide behind.
    if (has(function_->op(value), trait::kMayFault) && !fact.per_lane) {
      while (wanted.arm != fact.arm) wanted = lifted(wanted);
    }
    fact.arm = fact.wanted_arm = wanted.arm;
    fact.anchor = wanted.anchor;
    fact.next_moved = std::exchange(facts_[fact.anchor].first_moved, value);
  } else {
    fact.anchor = value;
  }
  here_ = {fact.arm, fact.anchor};
}

void Placement::demand_at(Value value, Place use) {
  const Function& function = *function_;
  Fact& fact = facts_[value];
  if (has(function.op(value), trait::kFloating)) return;
  fact.last_use = std::max(fact.last_use, use.anchor);
  while (arms_[use.arm].loops > arms_[fact.arm].loops) use = lifted(use);
  if (fact.needed) {
    // A value that already goes before a construct serves all uses inside it, however deep they lie.
    const bool is_served = opens_construct(function.op(fact.anchor)) && fact.anchor < use.anchor &&
                           use.anchor < function.end_of(fact.anchor);
    if (is_served) return;
    Place others{fact.wanted_arm, fact.anchor};
    while (use.arm != others.arm) {
      Place& deeper = arms_[use.arm].depth > arms_[others.arm].depth ? use : others;
      deeper = lifted(deeper);
    }
    use.anchor = std::min(use.anchor, others.anchor);
  }
  fact.needed = true;
  fact.anchor = use.anchor;
  fact.wanted_arm = use.arm;
}

void Placement::demand_in_quad(Value value) {
  Fact& fact = facts_[value];
  Place use = here_;
  if (arms_[here_.arm].divergent) {
    while (arms_[use.arm].depth > arms_[fact.arm].depth) use = lifted(use);
  }
  demand_at(value, use);
  fact.last_use = std::max(fact.last_use, here_.anchor);
}

void Placement::demand_phi_operands(Value join, uint32_t edge) {
  for (Value phi : function_->phis(join)) {
    if (facts_[phi].live) demand(phi_operand(*function_, phi, edge));
  }
}

void Placement::demand_edge_from(Value marker) {
  const Function& function = *function_;
  switch (function.op(marker)) {
    case Op::If:
      if (lacks_else(function, marker)) demand_phi_operands(function.end_of(marker), 1);
      return;
    case Op::Else: return demand_phi_operands(function.end_of(function.begin_of(marker)), 0);
    case Op::EndIf:
      if (!lacks_else(function, function.begin_of(marker))) demand_phi_operands(marker, 1);
      return;
    case Op::Loop: return demand_phi_operands(marker, 0);
    case Op::EndLoop: return demand_phi_operands(function.begin_of(marker), 1);
    case Op::EndScope: return demand_phi_operands(marker, kLastEdge);
    case Op::Break:
      return demand_phi_operands(function.end_of(function.target_of(marker)), function[marker].get(field::kEdge));
    default: return;
  }
}

}  // namespace kiln::opt
