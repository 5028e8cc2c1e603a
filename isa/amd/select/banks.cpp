// A uniform value lives in an SGPR if the scalar unit can compute it from others that do. Without scalar floats,
// uniform floating-point results stay in VGPRs, and are read from the first lane where an SGPR is a must.
#include <algorithm>

#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/plan.h"

namespace kiln::amd {
namespace {

using namespace ir;

bool fits_scalar_load(const Plan& plan, const Inst& load) {
  const bool is_narrow = load.type == k8 || load.type == k16;
  return load.is_pure() && (load.type == k32 || (is_narrow && plan.chip->has(Opcode::s_load_ubyte)));
}

/// For a uniform value.
[[gnu::noinline]] bool is_scalar(const Plan& plan, Value value) {
  const Function& function = *plan.function;
  const Inst& inst = function[value];
  if (inst.op == Op::Const) return true;
  const std::span<const Value> args = function.args(value);
  const bool from_scalars = std::all_of(args.begin(), args.end(), [&](Value arg) { return plan.is_scalar(arg); });
  // What follows the exact conversion in a uniform division is worth the way back to the scalar unit.
  if ((inst.op == Op::FToI || inst.op == Op::FToU) && inst.is(flag::kExact)) return true;
  if (has(inst.op, trait::kAlu)) return from_scalars && runs_on_scalar_unit(plan, value);
  switch (inst.op) {
    case Op::Phi:
    case Op::Vec:
    case Op::Extract: return from_scalars;
    case Op::LoadBuffer: return fits_scalar_load(plan, inst);
    // The scalar unit aligns an address before it adds the offset.
    case Op::LoadGlobal: return fits_scalar_load(plan, inst) && inst.get(field::kOffset) % inst.type.bytes() == 0;
    case Op::LoadShared:
    case LowOp::Native: return false;
    default: return true;
  }
}

/// A sum is below one of its terms just where it has wrapped.
void note_carry(Plan& plan, Value comparison) {
  const Function& function = *plan.function;
  const Value sum = function.arg(comparison, 0);
  const Value term = function.arg(comparison, 1);
  if (function.op(sum) != Op::IAdd || plan.is_scalar(sum) || plan.facts[sum].carry != kNone) return;
  if (function.arg(sum, 0) == term || function.arg(sum, 1) == term) plan.facts[sum].carry = comparison;
}

/// Returns whether a value moved to the vector bank.
[[gnu::always_inline]] inline bool update(Plan& plan, Value value) {
  const Inst& inst = (*plan.function)[value];
  if (!plan.is_scalar(value) || (!inst.is(flag::kDivergent) && is_scalar(plan, value))) return false;
  plan.placement[value].per_lane = true;
  if (inst.op == Op::ULt) note_carry(plan, value);
  return true;
}

/// The loop is walked again for as long as its back edge moves a phi.
[[gnu::noinline]] void settle_loop(Plan& plan, Value loop) {
  const Function& function = *plan.function;
  while (true) {
    bool changed = false;
    for (Value phi : function.phis(loop)) changed |= update(plan, phi);
    if (!changed) return;
    for (Value value : Range{next(loop), function.end_of(loop)}) {
      if (plan.placement[value].live) assign_bank(plan, value);
    }
  }
}

}  // namespace

void assign_bank(Plan& plan, Value value) {
  if (plan.function->op(value) == Op::EndLoop) return settle_loop(plan, plan.function->begin_of(value));
  update(plan, value);
}

}  // namespace kiln::amd
