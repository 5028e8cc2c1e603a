// Interleaving the waves of a group, its barriers and its budgets.
#include "sim/workgroup.h"

#include <algorithm>

#include "sim/decoded_program.h"

namespace kiln::sim {
namespace {

// Short enough to shuffle the order of memory accesses, long enough that switching costs little.
constexpr uint32_t kLongestTurn = 96;

constexpr char kBudgetUsedUp[] = "the instruction budget is used up; the program may never end";

// A group that has used up its budget runs on for this part of it, to show which loop it does not leave.
constexpr uint64_t kOvertimeDivisor = 16;

}  // namespace

Shader::Shader(Gpu& gpu, const ShaderConfig& config)
    : gpu(gpu),
      config(config),
      private_vgprs(std::min(allocated_vgprs(gpu.hardware, config), kMaxWaveVgprs)),
      vgprs(std::min<unsigned>(private_vgprs + config.shared_vgprs, kMaxWaveVgprs)),
      program_(DecodedProgram::take(gpu, config)) {
  if (config.shared_vgprs > 0 && config.wave_size != 64) throw Fault("only wave64 has shared VGPRs");
  if (config.lds_bytes > kMaxLdsBytes) throw Fault("a workgroup may have at most 64 KiB of LDS");
  if (!config.mem_ordered && gpu.hardware.has(Trait::OptionalLoadOrder))
    throw Fault("MEM_ORDERED is 0, so loads and samples would not return in order");
}

Shader::~Shader() { DecodedProgram::leave(gpu, std::move(program_)); }

Step& Shader::step_at(uint64_t address) { return program_->step_at(*this, address & kAddressMask); }
SgprAllocation& Shader::sgprs() { return program_->sgprs; }
Workspace& Shader::workspace() { return program_->workspace; }

Workgroup::Workgroup(Shader& shader, StageHooks* hooks, unsigned slot)
    : shader(shader), hooks(hooks), slot(slot), random(shader.gpu.random.branch(slot)) {}

void Workgroup::reset(unsigned waves) {
  const ShaderConfig& config = shader.config;
  check_residency(shader.gpu.hardware, config, waves);
  while (waves_.size() < waves) waves_.push_back(std::make_unique<Wave>(*this, waves_.size()));
  wave_count_ = waves;
  for (unsigned i = 0; i < waves; ++i) waves_[i]->reset();
  if (shader.gpu.options.undefined_output_is_warning) clear_vgprs();
  lds.reset(config.lds_bytes);
  if (waves > 1) lds_writers.resize(lds.size() / 4);
  has_unfinished_lds = has_unfinished_stores = false;
  first_wave = shader.gpu.coherence.number_waves(waves);
  last_barrier = last_acquire = 0;
  executed_ = 0;
  if (shader.gpu.profile) cost = {};
  shader.gpu.counters.waves += waves;
}

// An undefined value that may get out must not be what an earlier wave left, since that depends on the threads.
void Workgroup::clear_vgprs() {
  for (unsigned i = 0; i < wave_count_; ++i) {
    for (Row& row : wave(i).vgprs) fill_lanes(row.values, 0);
  }
}

void Workgroup::run() {
  while (advance()) {
  }
}

bool Workgroup::advance() {
  Wave* const chosen = choose_wave();
  if (!chosen) return false;
  // A turn ends exactly at the budget, so that where a lone wave stops does not depend on its turns.
  const uint64_t turn = std::min<uint64_t>(1 + random.below(kLongestTurn), budget_left(*chosen));
  if (turn == 0) fail_budget(*chosen);
  const uint64_t before = chosen->executed;
  (shader.gpu.profile ? run_profiled_steps : run_steps)(*chosen, turn);
  executed_ += chosen->executed - before;
  return true;
}

// Null once all have ended.
Wave* Workgroup::choose_wave() {
  const unsigned first = random.below(wave_count_);
  bool any_at_barrier = false;
  for (unsigned i = 0; i < wave_count_; ++i) {
    Wave& candidate = wave(first + i < wave_count_ ? first + i : first + i - wave_count_);
    if (candidate.status == Wave::Status::Running) return &candidate;
    any_at_barrier |= candidate.status == Wave::Status::AtBarrier;
  }
  if (!any_at_barrier) return nullptr;
  release_barrier();
  return choose_wave();
}

uint64_t Workgroup::budget_left(const Wave& wave) const {
  const Options& options = shader.gpu.options;
  const auto left = [](uint64_t budget, uint64_t used) { return budget - std::min(budget, used); };
  return std::min({left(options.wave_instruction_budget, wave.executed),
                   left(options.group_instruction_budget, executed_),
                   left(options.instruction_budget, shader.gpu.instructions_in_this_work())});
}

// The budget may end anywhere, as in an inner loop that does end. Of the loops that still go round, the outermost is
// the one that no wave leaves.
void Workgroup::fail_budget(const Wave& stopped) {
  const Step* blamed = stopped.next;
  uint64_t loop_start = 0;
  for (uint64_t overtime = shader.gpu.guard ? 0 : executed_ / kOvertimeDivisor; overtime > 0; --overtime) {
    Wave* const chosen = choose_wave();
    if (!chosen) break;
    const Step& step = *chosen->next;
    run_steps(*chosen, 1);
    const uint64_t target = chosen->next->address;
    if (!step.op->has(enc::kBranch) || target > step.address) continue;
    if (loop_start != 0 && step.address - target <= blamed->address - loop_start) continue;
    blamed = &step;
    loop_start = target;
  }
  Fault fault = fault_at(stopped, *blamed, kBudgetUsedUp);
  fault.loop_start = loop_start;
  throw fault;
}

// Waves that have ended count as arrived.
void Workgroup::release_barrier() {
  last_barrier = shader.gpu.coherence.tick();
  has_unfinished_lds = has_unfinished_stores = false;
  for (unsigned i = 0; i < wave_count_; ++i) {
    Wave& arrived = wave(i);
    const UnfinishedWrites writes = arrived.unfinished_writes();
    arrived.sharing.lds = writes.lds;
    arrived.sharing.memory = writes.memory;
    arrived.sharing.at_signal.reset();
    has_unfinished_lds |= wave_count_ > 1 && !arrived.sharing.lds.empty();
    has_unfinished_stores |= !arrived.sharing.memory.empty();
    if (arrived.status == Wave::Status::AtBarrier) arrived.status = Wave::Status::Running;
  }
}

}  // namespace kiln::sim
