// Finds partners for the graphics shaders of a folder that have none of their own name.
#pragma once

#include "cli/bake/plan.h"
#include "cli/bake/remarks.h"

namespace kiln::cli {

/// Changes the plan's jobs, which have their recipe, and says what it paired and what it could not decide.
void pair_by_interface(Plan& plan, const Arguments& arguments, Remarks& remarks);

}  // namespace kiln::cli
