#include "opt/lower/invariants.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "ir/evaluate.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// Only so many of the values that were hoisted last are compared with a new one, which keeps the work linear.
constexpr size_t kTwinsSeen = 64;

/// The value on a loop's first trip, if a few steps of arithmetic on constants give it.
std::optional<uint64_t> on_first_trip(const Function& function, Value loop, Value value, int depth = 4) {
  const Inst& inst = function[value];
  if (inst.op == Op::Const) return inst.imm;
  if (depth == 0 || value < loop) return {};
  if (inst.op == Op::Phi && value < function.body(loop).first)
    return on_first_trip(function, loop, function.arg(value, 0), 0);
  if (!has(inst.op, trait::kAlu) || has(inst.op, trait::kSlow)) return {};
  std::array<Scalar, 3> operands{};
  for (uint32_t n = 0; n < inst.arg_count; ++n) {
    const std::optional<uint64_t> bits = on_first_trip(function, loop, function.arg(value, n), depth - 1);
    if (!bits) return {};
    operands.at(n) = {function.type(function.arg(value, n)), *bits};
  }
  return evaluate(inst.op, inst.type, operands, function.float_mode);
}

/// The first jump or discard that a loop's first trip may reach.
Value first_way_out(const Function& function, Value loop) {
  const Range body = function.body(loop);
  for (Value value = body.first; value != body.last; value = next(value)) {
    const Op op = function.op(value);
    if (op == Op::Break || op == Op::Demote || op == Op::Terminate) return value;
    if (op == Op::If && on_first_trip(function, loop, function.arg(value, 0)) == 0) value = function.else_of(value);
  }
  return body.last;
}

/// The registers that hoisting the value adds to its loop. What only this value reads no longer needs its own.
int32_t hoisting_cost(const Placement& placement, const HoistingRules& rules, Value value, bool per_lane) {
  const Function& function = placement.function();
  int32_t cost = function.type(value) == kBool ? rules.boolean_cost : function.type(value).components;
  for (Value arg : function.args(value)) {
    const Placement::Fact& source = placement[arg];
    if (source.hoisted && source.twin == kNone && source.uses == 1 && source.per_lane == per_lane)
      cost -= function.type(arg).components;
  }
  return cost;
}

class Hoister {
 public:
  Hoister(Placement& placement, const HoistingRules& rules, Value loop)
      : placement_(placement),
        function_(placement.function()),
        rules_(rules),
        loop_(loop),
        body_(placement[next(loop)].arm),
        way_out_(first_way_out(function_, loop)),
        wave_room_(rules.wave_registers),
        lane_room_(rules.lane_registers) {}

  void run() {
    const auto is_outside = [&](Value arg) {
      return arg < loop_ || placement_[arg].hoisted || has(function_.op(arg), trait::kFloating);
    };
    for (Value value : function_.body(loop_)) {
      Placement::Fact& fact = placement_[value];
      if (!fact.live || has(function_.op(value), trait::kControl | trait::kFloating)) continue;
      if (!std::ranges::all_of(function_.args(value), is_outside) || !may_leave(value)) continue;
      fact.twin = find_twin(value);
      if (fact.twin == kNone && !take_room(value)) continue;
      if (fact.twin == kNone) hoisted_.push_back(value);
      fact.hoisted = true;
      fact.arm = placement_[loop_].arm;
    }
  }

 private:
  bool may_leave(Value value) {
    const Op op = function_.op(value);
    const Early early = has(op, trait::kAlu) ? Early::Always : rules_.may_run_early(placement_, value);
    if (early == Early::Never) return false;
    if (value < way_out_ && placement_[value].arm == body_) return true;
    const bool reads_unproven =
        std::ranges::any_of(function_.args(value), [&](Value arg) { return placement_[arg].unproven; });
    placement_[value].unproven = reads_unproven || early == Early::Unproven;
    return early != Early::IfReached && !(reads_unproven && has(op, trait::kMayFault));
  }

  [[nodiscard]] Value find_twin(Value value) const {
    const Inst& inst = function_[value];
    const auto first_of = [&](Value arg) { return placement_[arg].twin != kNone ? placement_[arg].twin : arg; };
    for (Value earlier : std::span(hoisted_).last(std::min(hoisted_.size(), kTwinsSeen))) {
      const Inst& other = function_[earlier];
      if (other.op != inst.op || other.imm != inst.imm || other.type != inst.type || other.flags != inst.flags)
        continue;
      if (placement_[earlier].per_lane != placement_[value].per_lane) continue;
      if (std::ranges::equal(function_.args(earlier), function_.args(value), {}, first_of, first_of)) return earlier;
    }
    return kNone;
  }

  bool take_room(Value value) {
    const bool per_lane = placement_[value].per_lane && function_.type(value) != kBool;
    int32_t& room = per_lane ? lane_room_ : wave_room_;
    const int32_t cost = hoisting_cost(placement_, rules_, value, per_lane);
    if (cost > room) return false;
    room -= cost;
    return true;
  }

  Placement& placement_;
  const Function& function_;
  const HoistingRules& rules_;
  Value loop_;
  uint32_t body_;  // Its arm.
  Value way_out_;
  int32_t wave_room_;
  int32_t lane_room_;
  std::vector<Value> hoisted_;
};

/// The arms inside a loop's body directly follow it, and are deeper.
bool holds_loop(std::span<const Placement::Arm> arms, size_t body) {
  for (size_t inner = body + 1; inner < arms.size() && arms[inner].depth > arms[body].depth; ++inner) {
    if (arms[inner].loops > arms[body].loops) return true;
  }
  return false;
}

}  // namespace

void hoist_invariants(Placement& placement, const HoistingRules& rules) {
  const std::span<const Placement::Arm> arms = placement.arms();
  for (size_t arm = 1; arm < arms.size(); ++arm) {
    const Value opener = arms[arm].opener;
    if (placement.function().op(opener) == Op::Loop && placement[opener].live && !holds_loop(arms, arm))
      Hoister(placement, rules, opener).run();
  }
}

}  // namespace kiln::opt
