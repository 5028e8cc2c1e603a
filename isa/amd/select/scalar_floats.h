// Float arithmetic on the scalar unit, for the chips that have it. AMD's guides promise the results of the vector unit
// under the same float mode, so the bank of a value never changes it, and exact operations may take either.
//
// Banks are first assigned as if all such arithmetic were worth it. keep_floats_that_pay() then gives back to the
// vector unit what would only be copied there, or would take more instructions than it saves.
#pragma once

#include "isa/amd/select/plan.h"

namespace kiln::amd {

/// Whether the float operation can leave its result in an SGPR, if need be by way of a VGPR.
bool may_give_scalar_float(const Plan& plan, ir::Value value);
/// The chip's instruction for the operation with SGPRs as sources and result, or s_nop.
Opcode scalar_float_opcode(const Plan& plan, ir::Value value);
/// For a value that has such an opcode, and is no comparison.
Choice choose_scalar_float(const Plan& plan, ir::Value value);
/// Revises the banks, once all are assigned.
void keep_floats_that_pay(Plan& plan);

}  // namespace kiln::amd
