// Finds the ifs whose lanes are known without a comparison, such as the steps of a reduction within one wave.
//
//   if (lane < 16) { A }    =>    exec = 0xffff; A; exec = -1
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/edges.h"
#include "isa/amd/select/plan.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// In a workgroup that is one row of one wave, the first launch VGPR counts the lanes.
bool is_lane_number(const Plan& plan, Value value) {
  const Inst& inst = (*plan.function)[value];
  if (inst.op != LowOp::VectorArgument) return inst.op == LowOp::LaneIndex;
  const bool spans_wave = 1U << inst.get(field::kWidth) == plan.wave_size;
  return !plan.several_waves && inst.get(low_field::kRegister) == 0 && spans_wave;
}

}  // namespace

uint32_t fixed_lane_count(const Plan& plan, Value branch) {
  const Function& function = *plan.function;
  const Value condition = function.arg(branch, 0);
  const Op op = function.op(condition);
  if (!plan.full_waves || (op != Op::ULt && op != Op::ILt && op != Op::IEq)) return 0;
  const Value bound = function.arg(condition, 1);
  if (!is_lane_number(plan, function.arg(condition, 0)) || !function.is_constant(bound)) return 0;
  // An if that only jumps out needs EXEC as it was.
  if (plan.placement.arms()[plan.placement[branch].arm].divergent || only_jumps_out(function, branch)) return 0;
  if (op == Op::IEq) return function[bound].imm == 0 ? 1 : 0;
  return function[bound].imm < plan.wave_size ? static_cast<uint32_t>(function[bound].imm) : 0;
}

}  // namespace kiln::amd
