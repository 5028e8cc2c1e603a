// A read keeps its slot alive from the nearest write that dominates it up to the read itself or, if loops begin between
// the two, to the end of the outermost of them. A construct merges the slots that it writes and that are alive at its
// end. A temporary that is written before it is read therefore costs nothing in the constructs around it, and the time
// is linear in the function and the phis.
#include "opt/variable_plan.h"

#include <algorithm>
#include <utility>

#include "opt/scan.h"

namespace kiln::opt {

using namespace ir;

namespace {

/// All that the plan needs to see, unless values escape.
constexpr OpSet kLandmarks = OpSet::where([](Op op) { return has(op, trait::kControl) || kVariableAccesses.has(op); });

}  // namespace

VariablePlan::VariablePlan(const Shader& shader, const Liveness& live)
    : shader_(shader), function_(shader.body), live_(live), variables_(shader.variables.size()), slot_types_(1) {
  notes_.reset(function_.size());
  const std::vector<Value> landmarks = find_all(function_, function_.may_have(Op::Escape) ? kAllOps : kLandmarks);
  assign_slots(landmarks);
  if (slot_types_.size() == 1) return;
  measure_writes(landmarks);
  place_merges();
}

void VariablePlan::assign_slots(std::span<const Value> landmarks) {
  for (Value value : landmarks) {
    const Inst& inst = function_[value];
    if (accesses_variable(inst.op) && live_[value]) {
      Use& use = variables_[inst.get(field::kVariable)];
      use.loaded |= inst.op == Op::LoadVar;
      use.dynamic |= is_dynamic_access(function_, value);
    } else if (inst.op == Op::Escape) {
      uint32_t& slot = notes_[function_.arg(value, 0)].escaping_slot;
      if (slot != kNoSlot) continue;
      slot = static_cast<uint32_t>(slot_types_.size());
      slot_types_.push_back(inst.type);
    }
  }
  for (size_t n = 0; n < variables_.size(); ++n) {
    Use& use = variables_[n];
    const Variable& variable = shader_.variables[n];
    if (use.is_kept()) {
      use.first = static_cast<uint32_t>(kept_.size());
      kept_.push_back(variable);
    } else if (use.loaded) {
      use.first = static_cast<uint32_t>(slot_types_.size());
      slot_types_.insert(slot_types_.end(), variable.count, variable.element);
    }
  }
}

uint32_t VariablePlan::accessed_slot(Value access) const {
  const Value operand = function_.arg(access, 0);
  if (function_.op(access) == Op::Escape) return escaping_slot(operand);
  const uint32_t variable = function_[access].get(field::kVariable);
  const Use& use = variables_[variable];
  const uint64_t element = function_[operand].imm;
  if (!use.loaded || use.dynamic || element >= shader_.variables[variable].count) return kNoSlot;
  return use.first + static_cast<uint32_t>(element);
}

void VariablePlan::measure_writes(std::span<const Value> landmarks) {
  const auto slot_count = static_cast<uint32_t>(slot_types_.size());
  std::vector<uint32_t> dominating(slot_count);
  writes_.reserve(slot_count + function_.size() / 4);
  for (uint32_t slot = 0; slot < slot_count; ++slot) {
    dominating[slot] = slot;
    writes_.push_back({slot});
  }
  std::vector<std::pair<Value, uint32_t>> hidden;  // Where a write was hidden by a later one, and which.
  std::vector<Value> loops;
  uint32_t open = 0;
  constructs_.emplace_back();

  const auto read = [&](uint32_t slot, Value at) {
    Write& write = writes_[dominating[slot]];
    if (!loops.empty() && loops.back() > write.at) at = function_.end_of(*std::ranges::upper_bound(loops, write.at));
    write.reach = std::max(write.reach, at);
  };
  const auto write = [&](uint32_t slot, Value at) {
    if (slot == kNoSlot) return;
    if (open != 0) hidden.emplace_back(at, dominating[slot]);
    dominating[slot] = static_cast<uint32_t>(writes_.size());
    writes_.push_back({slot, at, kNone, open});
  };

  for (Value value : landmarks) {
    const Op op = function_.op(value);
    if (opens_construct(op)) {
      constructs_.push_back({value, function_.end_of(value), open});
      open = static_cast<uint32_t>(constructs_.size() - 1);
      if (op == Op::Loop) loops.push_back(value);
    } else if (closes_construct(op) || op == Op::Else) {
      for (; !hidden.empty() && hidden.back().first > constructs_[open].begin; hidden.pop_back()) {
        dominating[writes_[hidden.back().second].slot] = hidden.back().second;
      }
      if (op != Op::Else) open = constructs_[open].parent;
      if (op == Op::EndLoop) loops.pop_back();
    } else if (live_[value]) {
      if (op == Op::LoadVar || op == Op::Escape) read(accessed_slot(value), value);
      write(op == Op::StoreVar ? accessed_slot(value) : escaping_slot(value), value);
    }
  }
}

void VariablePlan::place_merges() {
  merges_.emplace_back();
  if (constructs_.size() == 1) return;
  struct Life {
    Value until = kNone;
    Value last_write = kNone;
  };
  std::vector<Life> lives(slot_types_.size());
  for (const Write& write : writes_) {
    Life& life = lives[write.slot];
    for (uint32_t at = write.construct; at != 0; at = constructs_[at].parent) {
      const Nest& construct = constructs_[at];
      // An earlier write in the same construct has seen to this one and those around it.
      if (life.until < construct.end || life.last_write > construct.begin) break;
      uint32_t& first = notes_[construct.begin].first_merge;
      merges_.push_back({write.slot, first, life.until > construct.end});
      first = static_cast<uint32_t>(merges_.size() - 1);
    }
    life = {std::max(life.until, write.reach), write.at};
  }
}

}  // namespace kiln::opt
