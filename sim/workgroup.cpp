// Interleaving the waves of a group, and its barriers.
#include "sim/workgroup.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/object/registers.h"
#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

// Short enough to shuffle the order of memory accesses, long enough that switching costs little.
constexpr uint32_t kLongestTurn = 96;

unsigned count_private_vgprs(const enc::Chip& chip, const ShaderConfig& config) {
  if (config.wave_size == 32 && !chip.has(enc::Feature::Wave32)) throw Fault("this chip lacks wave32");
  const unsigned requested =
      (reg::rsrc1::kVgprs.get(config.rsrc1) + 1) * chip.vgpr_file(config.wave_size).encoding_step;
  if (requested > chip.max_vgprs) throw Fault("a wave may have at most 256 VGPRs");
  return std::min<unsigned>(enc::allocated_vgprs(chip, config.wave_size, requested), chip.max_vgprs);
}

}  // namespace

Shader::Shader(Gpu& gpu, const ShaderConfig& config)
    : gpu(gpu),
      config(config),
      private_vgprs(count_private_vgprs(gpu.chip, config)),
      vgprs(std::min<unsigned>(private_vgprs + config.shared_vgprs, gpu.chip.max_vgprs)),
      workspace(std::make_unique<Workspace>()) {
  if (config.shared_vgprs > 0 && config.wave_size != 64) throw Fault("only wave64 has shared VGPRs");
  if (config.lds_bytes > gpu.chip.lds_bytes) throw Fault("a workgroup may have at most 64 KiB of LDS");
  if (!config.mem_ordered && gpu.chip.has(enc::Feature::OptionalLoadOrder))
    throw Fault("MEM_ORDERED is 0, so loads and samples would not return in order");
}

Shader::~Shader() = default;

Step& Shader::step_at(uint64_t address) {
  std::unique_ptr<Step>& step = steps_[address & kAddressMask];
  if (!step) step = prepare_step(*this, address & kAddressMask);
  return *step;
}

// VCC and FLAT_SCRATCH lie at the end of the allocation, where an SGPR would be a second name for them.
void Shader::use_sgprs(RegisterRange range) {
  const enc::Chip& chip = gpu.chip;
  if (chip.sgprs.registers == 0) return;
  if (range.first < chip.max_sgprs) sgprs_ = std::max<unsigned>(sgprs_, range.first + range.count);
  const unsigned pair = range.first & ~1u;
  reserved_sgprs_ =
      std::max(reserved_sgprs_, enc::reserved_sgprs(pair == enc::code::kVccLo, pair == enc::code::kFlatScratch));
  const unsigned allocated =
      enc::allocated_sgprs(chip, (reg::rsrc1::kSgprs.get(config.rsrc1) + 1) * chip.sgprs.encoding_step);
  if (sgprs_ + reserved_sgprs_ > allocated)
    throw Fault(fmt::format("{} SGPRs and {} for VCC and FLAT_SCRATCH are beyond the {} allocated", sgprs_,
                            reserved_sgprs_, allocated));
}

Workgroup::Workgroup(Shader& shader, StageHooks* hooks, unsigned slot) : shader(shader), hooks(hooks), slot(slot) {}

void Workgroup::reset(unsigned waves) {
  const ShaderConfig& config = shader.config;
  const enc::ResourceUse use = {.wave_size = config.wave_size,
                                .vgprs = shader.private_vgprs,
                                .workgroup_size = waves * config.wave_size,
                                .wgp_mode = config.wgp_mode};
  if (waves > 1 && enc::occupancy(shader.gpu.chip, use) == 0) {
    throw Fault(fmt::format("{} waves of {} VGPRs cannot all be resident, as a workgroup must", waves, use.vgprs));
  }
  while (waves_.size() < waves) waves_.push_back(std::make_unique<Wave>(*this, waves_.size()));
  wave_count_ = waves;
  for (unsigned i = 0; i < waves; ++i) waves_[i]->reset();
  lds.reset(config.lds_bytes);
  lds_writers.assign(waves > 1 ? lds.size() / 4 : 0, {});
  launched_at = shader.gpu.coherence.tick();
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
    Wave& candidate = wave((first + i) % wave_count_);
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
  for (unsigned i = 0; i < wave_count_; ++i) {
    Wave& arrived = wave(i);
    arrived.sharing.lds = arrived.waits.unfinished(Counter::Lgkm, Event::Lds);
    arrived.sharing.memory = arrived.waits.unfinished_stores();
    if (arrived.status == Wave::Status::AtBarrier) arrived.status = Wave::Status::Running;
  }
}

}  // namespace kiln::sim
