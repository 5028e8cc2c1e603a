// Finds what an innermost loop computes anew on each trip from values that it cannot change. Such a value is given the
// arm around the loop, and placement then puts it just before. It holds a register all through the loop, so each loop
// gives up only so many.
#include <algorithm>

#include "ir/evaluate.h"
#include "isa/amd/select/plan.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// On real shaders, twice as many registers save 0.1% of ALU cycles and cost as much occupancy.
constexpr Pressure kRoomInLoop{{40, 14}};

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

/// It will also run where the loop would not have reached it, unless it `is_certain` to. A descriptor that the source
/// does not use may be stale, or lie beyond its set. One that stands before the loop has been used, so a load through
/// it is safe. The pointers of scalar loads come from the driver, and are always valid.
bool may_run_early(const Plan& plan, Value value, bool is_certain) {
  const Function& function = *plan.function;
  const Op op = function.op(value);
  if (op == LowOp::LoadDescriptor && !is_certain) return false;
  if (op == LowOp::LoadDescriptor || op == LowOp::LoadScalar || op == Op::LoadBuffer) {
    return function[value].is_pure() && plan.is_scalar(value) && function.is_constant(function.arg(value, 1));
  }
  return has(op, trait::kAlu) || op == LowOp::Native || op == Op::Vec || op == Op::Extract || op == LowOp::Attribute ||
         op == LowOp::ScalarArgument || op == LowOp::VectorArgument || op == LowOp::LaneIndex ||
         op == LowOp::ConstantAddress;
}

void hoist_from(Plan& plan, Value loop) {
  const Function& function = *plan.function;
  const auto is_outside = [&](Value arg) {
    return arg < loop || plan.facts[arg].hoisted || has(function.op(arg), trait::kFloating);
  };
  Pressure room = kRoomInLoop;
  const Value way_out = first_way_out(function, loop);
  const uint32_t body = plan.facts[next(loop)].arm;

  for (Value value : function.body(loop)) {
    Plan::Fact& fact = plan.facts[value];
    const std::span<const Value> args = function.args(value);
    const bool is_certain = value < way_out && fact.arm == body;
    if (!fact.live || !may_run_early(plan, value, is_certain) || !std::ranges::all_of(args, is_outside)) continue;

    const bool is_mask = function.type(value) == kBool;
    const Bank bank = is_mask ? Bank::Scalar : fact.bank;
    int32_t cost = is_mask ? 2 : function.type(value).components;
    // What only this value reads no longer needs its own register.
    for (Value arg : args) {
      const Plan::Fact& source = plan.facts[arg];
      if (source.hoisted && source.uses == 1 && source.bank == bank) cost -= function.type(arg).components;
    }
    if (cost > room[bank]) continue;
    room[bank] -= cost;
    fact.hoisted = true;
    fact.arm = plan.facts[loop].arm;
  }
}

}  // namespace

void hoist_invariants(Plan& plan) {
  for (size_t arm = 1; arm < plan.arms.size(); ++arm) {
    const Plan::Arm& body = plan.arms[arm];
    if (plan.function->op(body.opener) != Op::Loop || !plan.facts[body.opener].live) continue;
    const auto inner = plan.arms.begin() + static_cast<ptrdiff_t>(arm) + 1;
    const auto after = std::find_if(inner, plan.arms.end(), [&](const Plan::Arm& other) {
      return other.depth <= body.depth || other.loops > body.loops;
    });
    if (after == plan.arms.end() || after->depth <= body.depth) hoist_from(plan, body.opener);
  }
}

}  // namespace kiln::amd
