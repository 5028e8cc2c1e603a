// The compile and bake commands.
#pragma once

#include <span>

#include "cli/arguments.h"
#include "cli/bake/job.h"

namespace kiln::cli {

/// Builds every job, whichever others fail, then reports on them in the order given, however many threads ran.
Status build(std::span<const Job> jobs, const Arguments& arguments);

}  // namespace kiln::cli
