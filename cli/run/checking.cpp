#include "cli/run/checking.h"

#include <cstring>

#include "cli/run/shader/image_formats.h"

namespace kiln::cli::run {
namespace {

/// Returns why the simulator stopped the run, or nothing if it did not.
std::string run_until_stopped(Execution& execution) try {
  execution.run();
  return "";
} catch (const Error& error) {
  return error.what();
}

check::TrialResult run_trial(Workload workload, const check::Trial& trial, cts::Slot slot,
                             const DriverOptions& driver) {
  workload.modules = trial.modules;
  const cts::BufferId report = workload.script.add(
      {.name = "the checks' report", .layout = find_format("r8ui"), .elements = trial.report_bytes});
  workload.script.pipelines[0].bindings[slot] = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {{.buffer = report}}};
  Execution execution(workload, driver);
  check::TrialResult result{std::vector<uint64_t>(trial.report_bytes / sizeof(uint64_t)), run_until_stopped(execution)};
  std::memcpy(result.report.data(), execution.read(report).data(), trial.report_bytes);
  return result;
}

bool ends_within(const Workload& workload, uint32_t instruction_limit, DriverOptions driver) {
  driver.instruction_limit = instruction_limit;
  Execution execution(workload, driver);
  return run_until_stopped(execution).empty();
}

}  // namespace

check::Outcome check_workload(const Program& program, const Workload& workload, const RunSettings& settings,
                              const DriverOptions& driver) {
  if (settings.system_driver) return {};
  check::Job job{
      .groups = workload.groups, .instruction_limit = driver.instruction_limit, .finds_faults = settings.checks};
  for (const Shader& shader : program.shaders)
    job.stages.push_back({shader.stage, shader.name, shader.words, shader.entry_point});
  for (const auto& [slot, binding] : workload.pipeline().bindings)
    job.descriptor_counts[{slot.set, slot.binding}] = static_cast<uint32_t>(binding.elements.size());
  for (const auto& [location, target] : workload.pipeline().colors)
    job.colour_channels[location] =
        static_cast<uint32_t>(workload.script.buffers[target.buffer].layout.channels.size());
  while (job.descriptor_counts.contains({job.report_set, job.report_binding})) ++job.report_binding;
  const cts::Slot slot{job.report_set, job.report_binding};
  const check::Runner runner{[&](const check::Trial& trial) { return run_trial(workload, trial, slot, driver); },
                             [&](uint32_t limit) { return ends_within(workload, limit, driver); }};
  return check::run_checks(job, runner);
}

}  // namespace kiln::cli::run
