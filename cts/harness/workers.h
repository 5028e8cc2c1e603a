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
  /// For jobs that are cheaper together: a worker takes up to this many in a row, and fewer towards the end.
  size_t largest_batch = 1;
  /// Runs in a worker, before the first job of each batch.
  std::function<void(size_t first, size_t end)> batch_begins;
};

/// Why a process ended, from its status as `waitpid` gives it.
std::string describe_crash(int status);

void run_in_workers(const Jobs& jobs);

}  // namespace kiln::cts
