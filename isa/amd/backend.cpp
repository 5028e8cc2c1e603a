#include "isa/amd/backend.h"

#include <optional>

#include "ir/divergence.h"
#include "isa/amd/encoding/print.h"
#include "isa/amd/search.h"
#include "isa/amd/select/select.h"
#include "isa/amd/spill/check.h"

namespace kiln::amd {
namespace {

/// What a wave holds besides its registers, which only the passes can count.
enc::ResourceUse launch_resources(const enc::Chip& chip, const StageAbi& abi) {
  return {.wave_size = abi.wave_size,
          .lds_bytes = abi.lds_bytes,
          .workgroup_size = abi.workgroup_lanes,
          .pixel_inputs = abi.stage == Stage::Fragment ? static_cast<uint32_t>(abi.parameters.size()) : 0,
          .wgp_mode = abi.spans_compute_units,
          .shared_vgprs = abi.usage.shuffles_across_halves && shuffles_by_shared_vgprs(chip) ? kSharedVgprs : 0};
}

/// Both figures were chosen on real shaders.
ScheduleOptions schedule_options_for(const enc::Chip& chip, Stage stage) {
  ScheduleOptions options;
  // Vega has all its waves only with 24 VGPRs, in which a filter's fetches cannot overlap.
  if (!chip.has(enc::Feature::WorkgroupProcessors)) options.wave_worth = 70;
  // Before the rasteriser, the room for their outputs limits the waves as well. This lets a skinning shader fetch the
  // matrices of several bones at once.
  if (stage != Stage::Fragment && stage != Stage::Compute) options.upper_wave_worth = 50;
  return options;
}

}  // namespace

object::Executable Backend::compile(const enc::Chip& chip, ir::Shader& shader, const Lowered& lowered,
                                    const isa::Job& job) {
  const auto print_machine = [&] { return print(machine_); };
  const auto check_machine = [&] { check(machine_); };
  const auto run_select = [&] { select(chip, shader.body, lowered, job.options, job.workspace); };
  job.passes.run(kSelectPass, shader.stage, run_select, print_machine, check_machine);

  const auto run_rest = [&](const isa::PassRunner& passes) { return finish(shader, lowered, passes); };
  return job.search != nullptr ? search_schedules(machine_, *job.search, job.passes, run_rest) : run_rest(job.passes);
}

object::Executable Backend::finish(const ir::Shader& shader, const Lowered& lowered, const isa::PassRunner& passes) {
  const auto print_machine = [&] { return print(machine_); };
  std::optional<Program> unspilled;  // As the last check saw it, so that only a checked compile pays for the copy.
  const auto check_machine = [&] {
    check(machine_);
    if (!machine_.is_spilled) {
      unspilled = machine_.program;
    } else if (unspilled) {
      check_spilling(*unspilled, machine_.program);
      unspilled.reset();
    }
  };
  for (const MachinePass& pass : machine_passes()) {
    if (!pass.applies(machine_.program)) continue;
    const auto run_pass = [&] { pass.run(machine_); };
    passes.run({pass.name, pass.is_optional}, shader.stage, run_pass, print_machine, check_machine);
  }

  object::Executable executable{.stage = lowered.abi.runs_as, .constant_data = shader.constant_data};
  const auto run_emit = [&] { assemble(machine_, executable); };
  const auto print_code = [&] { return disassemble(*machine_.program.chip, executable); };
  const auto encoder_has_checked = [] {};
  passes.run(kEmitPass, shader.stage, run_emit, print_code, encoder_has_checked);
  return executable;
}

void Backend::select(const enc::Chip& chip, ir::Function& function, const Lowered& lowered,
                     const isa::CodeOptions& options, ir::Workspace& workspace) {
  ir::mark_divergence(function);
  workspace.liveness.compute(function);
  plan_.robust_buffers = lowered.robust_buffers;
  plan_.exact_bounds = lowered.exact_bounds;
  plan_.pointer_high = lowered.pointer_high;
  plan_.make(function, workspace.liveness, chip, lowered.abi);
  select_instructions(function, lowered, chip, plan_, machine_.program);
  machine_.options = {options.scalar_registers, options.vector_registers, options.force_spill};
  machine_.schedule_options = schedule_options_for(chip, lowered.abi.stage);
  machine_.resources = launch_resources(chip, lowered.abi);
  machine_.traces = options.debug_info;
  machine_.begin();
}

void Backend::list_passes(std::vector<isa::Pass>& passes) {
  passes.push_back(kSelectPass);
  for (const MachinePass& pass : machine_passes()) passes.push_back({pass.name, pass.is_optional});
  passes.push_back(kEmitPass);
}

std::string disassemble(const enc::Chip& chip, const object::Executable& executable) {
  return enc::disassemble(chip, executable.wave_size, executable.code).text;
}

}  // namespace kiln::amd
