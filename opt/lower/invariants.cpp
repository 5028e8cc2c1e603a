#include "opt/lower/invariants.h"

#include <algorithm>
#include <array>
#include <optional>

#include "ir/evaluate.h"

namespace kiln::opt {
namespace {

using namespace ir;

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
    if (source.hoisted && source.uses == 1 && source.per_lane == per_lane) cost -= function.type(arg).components;
  }
  return cost;
}

void hoist_from(Placement& placement, const HoistingRules& rules, Value loop) {
  const Function& function = placement.function();
  const auto is_outside = [&](Value arg) {
    return arg < loop || placement[arg].hoisted || has(function.op(arg), trait::kFloating);
  };
  int32_t wave_room = rules.wave_registers;
  int32_t lane_room = rules.lane_registers;
  const Value way_out = first_way_out(function, loop);
  const uint32_t body = placement[next(loop)].arm;

  for (Value value : function.body(loop)) {
    Placement::Fact& fact = placement[value];
    if (!fact.live || !std::ranges::all_of(function.args(value), is_outside)) continue;
    const Early early = has(function.op(value), trait::kAlu) ? Early::Always : rules.may_run_early(placement, value);
    const bool is_reached = value < way_out && fact.arm == body;
    if (early == Early::Never || (early == Early::IfReached && !is_reached)) continue;

    const bool per_lane = fact.per_lane && function.type(value) != kBool;
    int32_t& room = per_lane ? lane_room : wave_room;
    const int32_t cost = hoisting_cost(placement, rules, value, per_lane);
    if (cost > room) continue;
    room -= cost;
    fact.hoisted = true;
    fact.arm = placement[loop].arm;
  }
}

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
      hoist_from(placement, rules, opener);
  }
}

}  // namespace kiln::opt
