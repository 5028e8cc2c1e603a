// What a build has to say about its jobs, in their order, however many threads ran.
#pragma once

#include <span>
#include <string>

#include "cli/bake/worker.h"

namespace kiln::cli {

/// Errors, warnings and pass times. A message that several pipelines share is given once, and counts them.
std::string messages(const Plan& plan, std::span<const JobResult> results, const Arguments& arguments);

}  // namespace kiln::cli
