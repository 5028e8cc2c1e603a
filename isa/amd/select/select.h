#pragma once

#include "ir/liveness.h"
#include "isa/amd/lower/lower.h"
#include "isa/amd/machine/program.h"
#include "isa/amd/select/plan.h"

namespace kiln::amd {

/// Low IR, with its divergence marked, to Machine code in SSA form.
void select_instructions(const ir::Function& function, const Lowered& lowered, const enc::Chip& chip, const Plan& plan,
                         Program& program);

}  // namespace kiln::amd
