// Interleaving the waves of a group, and its barriers.
#include "sim/workgroup.h"

#include <algorithm>

#include "sim/decoded_program.h"

namespace kiln::sim {
namespace {

// Short enough to shuffle the order of memory accesses, long enough that switching costs little.
constexpr uint32_t kLongestTurn = 96;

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

Workgroup::Workgroup(Shader& shader, StageHooks* hooks, unsigned slot) : shader(shader), hooks(hooks), slot(slot) {}

void Workgroup::reset(unsigned waves) {
  const ShaderConfig& config = shader.config;
  check_residency(shader.gpu.hardware, config, waves);
  while (waves_.size() < waves) waves_.push_back(std::make_unique<Wave>(*this, waves_.size()));
  wave_count_ = waves;
  for (unsigned i = 0; i < waves; ++i) waves_[i]->reset();
  lds.reset(config.lds_bytes);
  if (waves > 1) lds_writers.resize(lds.size() / 4);
  has_unfinished_lds = has_unfinished_stores = false;
  first_wave = shader.gpu.coherence.number_waves(waves);
  last_barrier = last_acquire = 0;
  shader.gpu.counters.waves += waves;
}

void Workgroup::run() {
  while (advance()) {
  }
}

bool Workgroup::advance() {
  const unsigned first = shader.gpu.random_below(wave_count_);
  bool any_at_barrier = false;
  for (unsigned i = 0; i < wave_count_; ++i) {
    Wave& candidate = wave(first + i < wave_count_ ? first + i : first + i - wave_count_);
    if (candidate.status == Wave::Status::Running) {
      run_steps(candidate, 1 + shader.gpu.random_below(kLongestTurn));
      return true;
    }
    any_at_barrier |= candidate.status == Wave::Status::AtBarrier;
  }
  if (any_at_barrier) release_barrier();
  return any_at_barrier;
}

// Waves that have ended count as arrived.
void Workgroup::release_barrier() {
  last_barrier = shader.gpu.coherence.tick();
  has_unfinished_lds = has_unfinished_stores = false;
  for (unsigned i = 0; i < wave_count_; ++i) {
    Wave& arrived = wave(i);
    arrived.sharing.lds = arrived.waits.unfinished(Counter::Lgkm, Event::Lds);
    arrived.sharing.memory = arrived.waits.unfinished_stores();
    // In CU mode, the group's accesses share one queue for LDS and one for memory, and keep their order once in it.
    if (!shader.config.wgp_mode) {
      Wave::Sharing& sharing = arrived.sharing;
      sharing.lds.finished = std::max(sharing.lds.finished, sharing.lds_sent);
      sharing.memory.finished = std::max(sharing.memory.finished, sharing.stores_sent);
    }
    has_unfinished_lds |= wave_count_ > 1 && !arrived.sharing.lds.empty();
    has_unfinished_stores |= !arrived.sharing.memory.empty();
    if (arrived.status == Wave::Status::AtBarrier) arrived.status = Wave::Status::Running;
  }
}

}  // namespace kiln::sim
