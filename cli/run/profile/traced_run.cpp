#include "cli/run/profile/traced_run.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "api/c_input.h"
#include "api/pipeline.h"
#include "cli/run/profile/loop_lines.h"

namespace kiln::cli::run {
namespace {

VkSimulationProfileKILN fetch_profile(const Execution& execution) {
  VkDevice device = execution.device().handle();
  const PFN_vkVoidFunction command = vkGetDeviceProcAddr(device, "vkGetSimulationProfileKILN");
  if (command == nullptr) internal_error("the driver keeps no profile");
  VkSimulationProfileKILN profile{};
  reinterpret_cast<PFN_vkGetSimulationProfileKILN>(command)(device, execution.pipeline(), &profile);
  return profile;
}

analyze::ProgramRun run_of(const VkExecutableProfileKILN& profile) {
  analyze::ProgramRun run{profile.waves};
  for (const VkInstructionProfileKILN& each : std::span(profile.pInstructions, profile.wordCount))
    run.by_word.push_back({each.executions, each.activeLanes, each.cycles, each.bytesRead, each.bytesWritten});
  return run;
}

/// An instruction may have no line of its own, and then the nearest one before it stands in. A loop is the one around
/// the last of its lines that lies in any, since a function that was inlined there may have none.
FaultPlace place_of_fault(const Program& program, const object::Pipeline& pipeline,
                          const object::Executable& executable, const VkExecutableProfileKILN& profile) {
  const std::map<SourceLine, SourceLine> loop_lines = find_loop_lines(program.shaders);
  SourceLine nearest;
  std::optional<SourceLine> loop;
  for (const object::Step& step : executable.trace.steps) {
    if (step.word > profile.faultWord) break;
    if (step.line == 0) continue;
    nearest = {pipeline.sources.at(step.file).name, step.line};
    if (step.word >= profile.loopWord && loop_lines.contains(nearest)) loop = loop_lines.at(nearest);
  }
  const auto [file, line] = loop.value_or(nearest);
  return {file, line, profile.loopWord != UINT32_MAX};
}

}  // namespace

TracedRun trace_run(const Execution& execution, const Program& program, api::Options options) {
  const VkSimulationProfileKILN given = fetch_profile(execution);
  options.debug_info = true;
  const std::clock_t start = std::clock();
  TracedRun run{api::Compiler().compile(program.stage_inputs(), api::read_state(given.pState), options)};
  run.compile_nanoseconds = static_cast<uint64_t>(std::clock() - start) * (1'000'000'000 / CLOCKS_PER_SEC);

  const std::span profiles(given.pExecutables, given.executableCount);
  const auto has_same_code = [](const object::Executable& ours, const VkExecutableProfileKILN& theirs) {
    return std::ranges::equal(ours.code, std::span(theirs.pCode, theirs.wordCount));
  };
  if (!std::ranges::equal(run.pipeline.executables, profiles, has_same_code))
    internal_error("the code with source lines is not the code that ran");

  std::vector<object::Executable> executables = std::exchange(run.pipeline.executables, {});
  for (size_t i = 0; i < executables.size(); ++i) {
    if (profiles[i].faultWord != UINT32_MAX)
      run.fault = place_of_fault(program, run.pipeline, executables[i], profiles[i]);
    if (program.shaders.front().is_generated && executables[i].stage != object::HardwareStage::Ps) continue;
    run.pipeline.executables.push_back(std::move(executables[i]));
    run.profile.programs.push_back(run_of(profiles[i]));
  }
  run.profile.is_dispatch = program.is_compute();
  run.profile.heat.assign(given.pHeat, given.pHeat + given.heatCount);
  return run;
}

}  // namespace kiln::cli::run
