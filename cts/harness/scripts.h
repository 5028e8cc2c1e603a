// Runs test scripts in worker processes.
#pragma once

#include "cts/harness/options.h"
#include "cts/harness/report.h"

namespace kiln::cts {

Report run_scripts(const Options& options, std::span<const Case> cases);

}  // namespace kiln::cts
