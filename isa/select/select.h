#pragma once

#include "ir/liveness.h"
#include "isa/lower/lower.h"
#include "isa/machine/program.h"
#include "isa/select/plan.h"

namespace kiln::isa {

/// Low IR, with its divergence marked, to Machine code in SSA form.
void select_instructions(const ir::Function& function, const Lowered& lowered, const enc::Chip& chip, const Plan& plan,
                         Program& program);

}  // namespace kiln::isa
