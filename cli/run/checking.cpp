#include "cli/run/checking.h"

#include <cstring>

#include "cli/run/shader/image_formats.h"

namespace kiln::cli::run {
namespace {

std::vector<uint64_t> run_trial(Workload workload, const check::Trial& trial, cts::Slot slot,
                                const DriverOptions& driver) {
  workload.modules = trial.modules;
  const cts::BufferId report = workload.script.add(
      {.name = "the checks' report", .layout = find_format("r8ui"), .elements = trial.report_bytes});
  workload.script.pipelines[0].bindings[slot] = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {{.buffer = report}}};
  Execution execution(workload, driver);
  execution.run();
  std::vector<uint64_t> slots(trial.report_bytes / sizeof(uint64_t));
  std::memcpy(slots.data(), execution.read(report).data(), trial.report_bytes);
  return slots;
}

}  // namespace

check::Outcome check_workload(const Program& program, const Workload& workload, const RunSettings& settings,
                              const DriverOptions& driver) {
  if (settings.system_driver) return {};
  check::Job job{.groups = workload.groups, .finds_faults = settings.checks};
  for (const Shader& shader : program.shaders)
    job.stages.push_back({shader.stage, shader.name, shader.words, shader.entry_point});
  for (const auto& [slot, binding] : workload.pipeline().bindings)
    job.descriptor_counts[{slot.set, slot.binding}] = static_cast<uint32_t>(binding.elements.size());
  for (const auto& [location, target] : workload.pipeline().colors)
    job.colour_channels[location] =
        static_cast<uint32_t>(workload.script.buffers[target.buffer].layout.channels.size());
  while (job.descriptor_counts.contains({job.report_set, job.report_binding})) ++job.report_binding;
  return check::run_checks(job, [&](const check::Trial& trial) {
    return run_trial(workload, trial, {job.report_set, job.report_binding}, driver);
  });
}

}  // namespace kiln::cli::run
