// The compile and bake commands.
#pragma once

#include <string_view>

#include "cli/arguments.h"
#include "cli/bake/plan.h"

namespace kiln::cli {

/// Starts each line of --show-inputs.
inline constexpr std::string_view kInputPrefix = "kiln: input:";

/// Builds every job, whichever others fail, then reports on them. With --watch, adds what it read to `sightings`.
Status build(const Plan& plan, const Arguments& arguments, Sightings& sightings);

}  // namespace kiln::cli
