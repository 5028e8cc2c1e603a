// Runs a workload for `kiln run`, and tells what it did in terms of the source.
#pragma once

#include "cli/bake/job.h"
#include "cli/run/execution.h"
#include "cli/run/program.h"

namespace kiln::cli::run {

class Profiler {
 public:
  /// All must outlive this.
  Profiler(const Job& job, const Program& program, const Workload& workload, const RunSettings& settings)
      : job_(job), program_(program), workload_(workload), settings_(settings) {}

  /// As Execution::run(), but a fault becomes a frontend::SourceError at its line.
  VkSimulationReportKILN run(Execution& execution) const;

  /// Writes the profile and the statistics, if they were asked for. Then it throws a frontend::SourceError if the run
  /// is over its budget, since that most needs its profile.
  void report(Execution& execution) const;

 private:
  const Job& job_;
  const Program& program_;
  const Workload& workload_;
  const RunSettings& settings_;
};

}  // namespace kiln::cli::run
