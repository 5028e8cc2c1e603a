// Runs jobs in forked processes, so that one that crashes or hangs takes nothing else with it.
#pragma once

#include <functional>

#include "cts/run/outcome.h"

namespace kiln::cts {

struct Jobs {
  size_t count = 0;
  uint32_t workers = 1;
  double seconds_allowed = 0;  // For each job.
  /// Runs in a worker, which keeps what it changes for its later jobs. What it prints joins the outcome's message.
  std::function<Outcome(size_t job)> run;
  /// Runs in the caller, as each job ends.
  std::function<void(size_t job, Outcome outcome)> finished;
};

void run_in_workers(const Jobs& jobs);

}  // namespace kiln::cts
