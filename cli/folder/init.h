// The init command.
#pragma once

#include "cli/bake/plan.h"

namespace kiln::cli {

/// Writes a manifest that bakes what the plan of a folder does. Throws Error.
void write_manifest(const Plan& plan, const Arguments& arguments);

}  // namespace kiln::cli
