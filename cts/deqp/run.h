// Runs cases of the Khronos CTS in batches, in worker processes.
#pragma once

#include "cts/harness/options.h"
#include "cts/harness/report.h"

namespace kiln::cts {

Report run_deqp(const Options& options, std::span<const Case> cases);

}  // namespace kiln::cts
