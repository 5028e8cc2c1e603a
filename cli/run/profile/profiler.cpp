#include "cli/run/profile/profiler.h"

#include <fmt/core.h>

#include "cli/analyze/pages.h"
#include "cli/analyze/summary.h"
#include "cli/report/limits.h"
#include "cli/run/outputs.h"
#include "cli/run/profile/traced_run.h"
#include "cli/system/files.h"
#include "frontend/source.h"

namespace kiln::cli::run {
namespace {

api::Options options_of(const Job& job) {
  api::Options options = job.recipe->settings.options;
  options.target = job.recipe->settings.targets.front();
  return options;
}

analyze::Format format_of(const std::string& path) {
  const auto extension = frontend::extension_of(path);
  if (extension == "json") return analyze::Format::Json;
  return extension == "txt" || path == "-" ? analyze::Format::Text : analyze::Format::Html;
}

Outcome outcome_of(const Job& job, const TracedRun& run) {
  Outcome outcome{job.name, run.pipeline.target};
  outcome.compile_nanoseconds = run.compile_nanoseconds;
  outcome.work = run.profile.describe_work();
  for (size_t i = 0; i < run.pipeline.executables.size(); ++i) {
    const object::Executable& executable = run.pipeline.executables[i];
    ExecutableFigures& figures = outcome.executables.emplace_back(figures_of(run.pipeline, executable));
    figures.executed = analyze::cost_of(run.pipeline, executable, &run.profile.programs[i]).executed;
  }
  return outcome;
}

}  // namespace

VkSimulationReportKILN Profiler::run(Execution& execution) const try {
  return execution.run(settings_.needs_profile());
} catch (const Error& error) {
  if (settings_.system_driver) throw;
  const std::optional<FaultPlace> place = trace_run(execution, program_, options_of(job_)).fault;
  if (!place) throw;
  const std::string endless = fmt::format(
      "{} loop has not ended after {} instructions of one {}; if it does end, raise --instruction-limit",
      place->line != 0 ? "this" : "a", settings_.instruction_limit, program_.is_compute() ? "workgroup" : "wave");
  frontend::fail({place->line != 0 ? place->file : job_.subject(), place->line},
                 place->is_loop ? endless : error.what());
}

void Profiler::report(Execution& execution) const {
  if (!settings_.needs_profile()) return;
  TracedRun run = trace_run(execution, program_, options_of(job_));
  run.profile.extent =
      program_.is_compute() ? workload_.groups : Extent{workload_.size.width, workload_.size.height, 1};
  if (const std::string& path = settings_.profile; !path.empty()) {
    const analyze::Format format = format_of(path);
    if (format == analyze::Format::Html) {
      run.profile.picture = preview_png(workload_, execution);
      write_output(path, analyze::pipeline_page(job_.name, run.pipeline, &run.profile));
    } else {
      const std::string summary = analyze::summarize(format, job_.name, run.pipeline, &run.profile);
      write_output(path, analyze::join_summaries(format, {&summary, 1}));
    }
  }
  const Outcome outcome = outcome_of(job_, run);
  if (!settings_.statistics.empty()) write_output(settings_.statistics, json_lines({&outcome, 1}));
  check_limits(settings_.limits, outcome.executables, outcome);
}

}  // namespace kiln::cli::run
