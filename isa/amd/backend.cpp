#include "isa/amd/backend.h"

#include "ir/divergence.h"
#include "isa/amd/allocate/allocate.h"
#include "isa/amd/encoding/print.h"
#include "isa/amd/machine/print.h"
#include "isa/amd/machine/validate.h"
#include "isa/amd/select/select.h"

namespace kiln::amd {
namespace {

constexpr isa::Pass kSelectPass{"select"};
constexpr isa::Pass kSchedulePass{"schedule", isa::kOptional};
constexpr isa::Pass kAllocatePass{"allocate"};
constexpr isa::Pass kEmitPass{"emit"};

}  // namespace

object::Executable Backend::compile(const enc::Chip& chip, ir::Shader& shader, const Lowered& lowered,
                                    const isa::CodeOptions& options, const isa::PassRunner& passes,
                                    ir::Workspace& workspace) {
  const auto run = [&](const isa::Pass& pass, const auto& work) {
    passes.run(
        pass, shader.stage, work, [&] { return print(); }, [&] { check(); });
  };
  const LimitOptions limits{options.scalar_registers, options.vector_registers, options.force_spill};
  object::Executable executable{.stage = lowered.abi.runs_as, .constant_data = shader.constant_data};
  run(kSelectPass, [&] { select(shader.body, lowered, chip, limits, workspace.liveness); });
  run(kSchedulePass, [&] { schedule(); });
  if (options.debug_info) trace();
  run(kAllocatePass, [&] { allocate(); });
  const auto disassemble = [&] { return enc::disassemble(chip, executable.wave_size, executable.code).text; };
  passes.run(
      kEmitPass, shader.stage, [&] { emit(executable); }, disassemble, [] {});
  return executable;
}

void Backend::list_passes(std::vector<isa::Pass>& passes) {
  passes.insert(passes.end(), {kSelectPass, kSchedulePass, kAllocatePass, kEmitPass});
}

void Backend::select(ir::Function& function, const Lowered& lowered, const enc::Chip& chip, LimitOptions options,
                     ir::Liveness& scratch) {
  const StageAbi& abi = lowered.abi;
  tracer_.reset();
  ir::mark_divergence(function);
  scratch.compute(function);
  plan_.robust_buffers = lowered.robust_buffers;
  plan_.exact_bounds = lowered.exact_bounds;
  plan_.make(function, scratch, chip, abi);
  select_instructions(function, lowered, chip, plan_, program_);
  liveness_.compute(program_);
  resources_ = {.wave_size = abi.wave_size,
                .lds_bytes = abi.lds_bytes,
                .workgroup_size = abi.workgroup_lanes,
                .pixel_inputs = abi.stage == Stage::Fragment ? static_cast<uint32_t>(abi.parameters.size()) : 0,
                .wgp_mode = abi.stage == Stage::Compute && chip.has(enc::Feature::WorkgroupProcessors),
                .shared_vgprs = abi.usage.shuffles_across_halves && shuffles_by_shared_vgprs(chip) ? kSharedVgprs : 0};
  const auto reserved = static_cast<int32_t>(program_.reserved_vgprs());
  Pressure needed = liveness_.peak(program_.loops[0].blocks);
  needed[Bank::Vector] += reserved;
  limits_ = choose_limits(chip, resources_, options, needed);
  limits_.budget[Bank::Vector] -= reserved;
}

void Backend::schedule() { schedule_.run(program_, liveness_, limits_.budget); }

void Backend::allocate() {
  for (Bank bank : kBanks) allocate_registers(program_, liveness_, limits_, bank);
}

void Backend::emit(object::Executable& executable) {
  flatten(program_, flat_);
  simplify_branches(program_, flat_);
  compare_into_exec(program_, flat_);
  insert_waits(program_, flat_);
  const enc::Chip& chip = *program_.chip;
  if (chip.has(enc::Feature::DualIssue) && program_.wave_size == 32) form_pairs(program_, flat_);
  if (chip.has(enc::Feature::WaitStates)) insert_wait_states(program_, flat_);
  if (chip.has(enc::Feature::ReplaysClauses)) end_replayed_clauses(program_, flat_);
  if (chip.has(enc::Feature::LongImageAfterExecHazard)) separate_long_images(program_, flat_);
  if (chip.has(enc::Feature::DependencyHazards)) wait_for_dependencies(program_, flat_);
  if (chip.has(Opcode::s_delay_alu)) insert_delays(program_, flat_);
  std::vector<uint32_t> starts;
  encode(program_, flat_, executable, tracer_ ? &starts : nullptr);
  if (tracer_) {
    executable.trace = {tracer_->steps(program_, flat_, starts), resources_.workgroup_size, resources_.pixel_inputs,
                        resources_.wgp_mode};
  }
  executable.lds_bytes = resources_.lds_bytes;
  resources_.vgprs = executable.vgprs;
  resources_.sgprs = executable.sgprs + enc::reserved_sgprs(chip, executable.scratch_bytes != 0);
  executable.statistics.max_waves = enc::occupancy(*program_.chip, resources_);
}

void Backend::check() const { program_.allocated ? check_allocation(program_) : validate(program_); }

std::string Backend::print() const { return amd::print(program_); }

}  // namespace kiln::amd
