#include "isa/amd/machine_passes.h"

#include <algorithm>
#include <utility>

#include "isa/amd/allocate/check.h"
#include "isa/amd/emit/waits.h"
#include "isa/amd/machine/validate.h"
#include "isa/amd/schedule/fills.h"
#include "isa/amd/spill/spill.h"

namespace kiln::amd {
namespace {

VgprSteps vgpr_steps(const MachineState& state) {
  return {state.program, state.resources, state.limits, static_cast<int32_t>(state.vgpr_budget)};
}

void hoist_loads(MachineState& state) {
  if (!state.schedule_options.crosses_blocks) return;
  state.limits = choose_limits(*state.program.chip, state.resources, state.options);
  state.schedule_outcome.has_crossed_blocks =
      state.hoister.run(state.program, vgpr_steps(state), state.limits.budget[Bank::Scalar]);
  state.is_measured = false;
}

/// Removes dead code, finds what is live where, and chooses how many registers the program may take.
void measure(MachineState& state) {
  state.liveness.compute(state.program);
  state.limits = choose_limits(*state.program.chip, state.resources, state.options);
  const int32_t needed = state.liveness.peak(state.program.loops[0].blocks)[Bank::Vector];
  state.limits.budget[Bank::Vector] = vgpr_steps(state).holding(needed).vgprs;
  state.is_measured = true;
}

void schedule_blocks(MachineState& state) {
  if (!state.is_measured) measure(state);
  Pressure& budget = state.limits.budget;
  budget[Bank::Vector] = state.scheduler.run(state.program, state.liveness, vgpr_steps(state), budget[Bank::Scalar],
                                             state.schedule_options, state.schedule_outcome);
  state.vgpr_budget = std::max(budget[Bank::Vector], 0);
}

void spill(MachineState& state) {
  if (!state.is_measured) measure(state);
  if (std::exchange(state.is_spilled, true)) return;
  if (state.traces) state.tracer.emplace(state.program, state.liveness);
  if (!state.program.has_slots()) spill_registers(state.program, state.liveness, state.limits);
}

void allocate(MachineState& state) {
  spill(state);
  state.allocator.run(state.program, state.liveness, state.limits);
  state.form = Form::Allocated;
}

void flatten_blocks(MachineState& state) {
  flatten(state.program, state.flat);
  state.form = Form::Flat;
}

template <auto kPass>
void on_flat_code(MachineState& state) {
  kPass(state.program, state.flat);
}

bool on_any_chip(const Program&) { return true; }
template <auto kFeatureOrOpcode>
bool on_chip_with(const Program& program) {
  return program.chip->has(kFeatureOrOpcode);
}
bool issues_pairs(const Program& program) {
  return program.chip->has(enc::Feature::DualIssue) && program.wave_size == 32;
}
bool has_dependency_hazards(const Program& program) {
  const bool loads_parameters = program.stage == Stage::Fragment && program.chip->has(Opcode::lds_param_load);
  return loads_parameters || program.chip->has(enc::Feature::DependencyHazards);
}

// Waits come after all passes that move an instruction far, and before pairs, which pass no wait. The hazards count the
// instructions between two others, so they come when none can move or vanish any more. Delays are last, because each
// names the instructions around it by their distance.
// clang-format off
constexpr auto kMachinePasses = std::to_array<MachinePass>({
  {"hoist-loads",      Form::Ssa,       true,  on_any_chip,                                          hoist_loads},
  {"liveness",         Form::Ssa,       false, on_any_chip,                                          measure},
  {"schedule",         Form::Ssa,       true,  on_any_chip,                                          schedule_blocks},
  {"spill",            Form::Ssa,       false, on_any_chip,                                          spill},
  {"allocate",         Form::Ssa,       false, on_any_chip,                                          allocate},
  {"flatten",          Form::Allocated, false, on_any_chip,                                          flatten_blocks},
  {"branches",         Form::Flat,      false, on_any_chip,                                          on_flat_code<simplify_branches>},
  {"exec-compares",    Form::Flat,      false, on_any_chip,                                          on_flat_code<compare_into_exec>},
  {"rotate-loops",     Form::Flat,      true,  on_any_chip,                                          on_flat_code<rotate_loops>},
  {"schedule-fills",   Form::Flat,      true,  on_any_chip,                                          on_flat_code<schedule_fills>},
  {"waits",            Form::Flat,      false, on_any_chip,                                          on_flat_code<insert_waits>},
  {"descriptor-loops", Form::Flat,      false, on_any_chip,                                          on_flat_code<expand_descriptor_loops>},
  {"pairs",            Form::Flat,      false, issues_pairs,                                         on_flat_code<form_pairs>},
  {"wait-states",      Form::Flat,      false, on_chip_with<enc::Feature::WaitStates>,               on_flat_code<insert_wait_states>},
  {"replayed-clauses", Form::Flat,      false, on_chip_with<enc::Feature::ReplaysClauses>,           on_flat_code<end_replayed_clauses>},
  {"long-images",      Form::Flat,      false, on_chip_with<enc::Feature::LongImageAfterExecHazard>, on_flat_code<separate_long_images>},
  {"dependencies",     Form::Flat,      false, has_dependency_hazards,                               on_flat_code<wait_for_dependencies>},
  {"scalar-reads",     Form::Flat,      false, on_chip_with<enc::Feature::ScalarReadHazard>,         on_flat_code<wait_for_scalar_reads>},
  {"export-priority",  Form::Flat,      false, on_chip_with<enc::Feature::ExportPriorityErratum>,    on_flat_code<set_export_priority>},
  {"delays",           Form::Flat,      false, on_chip_with<Opcode::s_delay_alu>,                    on_flat_code<insert_delays>},
});
// clang-format on

}  // namespace

std::span<const MachinePass> machine_passes() { return kMachinePasses; }

void assemble(MachineState& state, object::Executable& executable) {
  const enc::Chip& chip = *state.program.chip;
  enc::ResourceUse resources = state.resources;
  std::vector<uint32_t> starts;
  encode(state.program, state.flat, executable, state.tracer ? &starts : nullptr);
  if (state.tracer) {
    executable.trace = {state.tracer->steps(state.program, state.flat, starts), resources.workgroup_size,
                        resources.pixel_inputs, resources.wgp_mode};
  }
  executable.lds_bytes = resources.lds_bytes;
  resources.vgprs = executable.vgprs;
  resources.sgprs = executable.sgprs + enc::reserved_sgprs(chip, executable.scratch_bytes != 0);
  executable.statistics.max_waves = enc::occupancy(chip, resources);
}

void check(const MachineState& state) {
  switch (state.form) {
    case Form::Ssa:
      validate(state.program);
      if (state.program.has_slots()) check_allocation(state.program);
      return;
    case Form::Allocated: return check_allocation(state.program);
    case Form::Flat: return check_flat_code(state.program, state.flat);
  }
}

}  // namespace kiln::amd
