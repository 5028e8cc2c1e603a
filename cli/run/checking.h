// Runs the checks of check/ on a workload.
#pragma once

#include "cli/run/check/checks.h"
#include "cli/run/execution.h"
#include "cli/run/program.h"

namespace kiln::cli::run {

/// Leaves the workload as it is. Another driver than Kiln's gets no checks.
check::Outcome check_workload(const Program& program, const Workload& workload, const RunSettings& settings,
                              const DriverOptions& driver);

}  // namespace kiln::cli::run
