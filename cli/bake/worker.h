// Builds pipelines one after another, on one thread: from files to written output.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "api/pipeline.h"
#include "cli/arguments.h"
#include "cli/bake/job.h"
#include "cli/bake/load.h"
#include "cli/report/statistics.h"

namespace kiln::cli {

struct PassTime {
  std::string pass;
  uint64_t nanoseconds = 0;
};

/// Adds to the pass's entry, or appends one.
void add_time(std::vector<PassTime>& times, std::string_view pass, uint64_t nanoseconds);

struct JobResult {
  std::vector<Outcome> outcomes;  // One for each target.
  std::string diagnostics;
  std::string make_rules;
  std::vector<PassTime> pass_times;
  std::vector<uint32_t> specialization_ids;  // Those that its shaders declare.
};

class Worker {
 public:
  Worker(const Arguments& arguments, const PipelineState& state, SharedModules& shared)
      : arguments_(arguments), state_(state), shared_(shared) {}

  /// A failure is part of the result, which refers to the job and the arguments.
  JobResult run(const Job& job);

 private:
  void build(const LoadedPipeline& loaded, Outcome& outcome, JobResult& result);
  [[nodiscard]] api::Options options_for(const Outcome& outcome, JobResult& result) const;
  void write_dependencies(const std::string& output, const LoadedPipeline& loaded, JobResult& result) const;

  const Arguments& arguments_;
  const PipelineState& state_;
  SharedModules& shared_;
  api::Compiler compiler_;
  std::vector<uint8_t> elf_;
};

}  // namespace kiln::cli
