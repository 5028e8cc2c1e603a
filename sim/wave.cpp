// A wave's registers.
#include "sim/wave.h"

#include <fmt/format.h>

#include "isa/amd/registers/registers.h"
#include "sim/workgroup.h"

namespace kiln::sim {
namespace {

constexpr unsigned kMaxWavesPerGroup = 32;

constexpr auto kUndefinedScalars = [] {
  decltype(Wave::scalars) scalars;
  scalars.fill(kUndefinedWord);
  scalars[enc::code::kNull] = {};
  return scalars;
}();

Row with_halves_swapped(const Row& row) {
  const auto swapped = [](const LaneValues& values) {
    const auto [low, high] = std::bit_cast<std::array<std::array<uint32_t, kLanesPerHalf>, 2>>(values);
    return std::bit_cast<LaneValues>(std::array{high, low});
  };
  return {swapped(row.values), std::rotl(row.undefined, kLanesPerHalf), std::rotl(row.partly_defined, kLanesPerHalf),
          swapped(row.undefined_bits)};
}

}  // namespace

Wave::Wave(Workgroup& group, unsigned index)
    : gpu(group.shader.gpu),
      group(group),
      workspace(group.shader.workspace()),
      index(index),
      size(group.shader.config.wave_size),
      vgprs(group.shader.vgprs),
      waits(gpu.hardware),
      hazards(watch_hazards(gpu.hardware)) {}

void Wave::reset() {
  const ShaderConfig& config = group.shader.config;
  helper_lanes = 0;
  status = Status::Running;
  next = &group.shader.entry();
  executed = 0;
  scalars = kUndefinedScalars;
  scc = {0, 1};
  mode = {reg::rsrc1::kFloatMode.get(config.rsrc1) | reg::rsrc1::kDx10Clamp.get(config.rsrc1) << 8 |
          reg::rsrc1::kIeeeMode.get(config.rsrc1) << 9};
  if (gpu.hardware.has(Trait::FixedFloatModes)) mode = {reg::rsrc1::kFloatMode.get(config.rsrc1), true};
  flat_scratch.fill(kUndefinedWord);
  if (gpu.hardware.has(Trait::ScratchBaseAtLaunch)) {
    const WideWord base = {kScratchRing + scratch_offset()};
    flat_scratch = {dword_of(base, 0), dword_of(base, 1)};
  }
  for (Row& row : vgprs) row.set_undefined_lanes(~LaneMask{0});
  scratch.reset(config.scratch_bytes);
  waits.reset();
  for (const auto& watch : hazards) watch->reset();
  history = {};
  sharing = {};
}

Row& Wave::vgpr(unsigned number) {
  if (number >= vgprs.size()) throw Fault(fmt::format("v{} is beyond the {} allocated VGPRs", number, vgprs.size()));
  return vgprs[number];
}

// Never 0, so that code which forgets to add it cannot work by luck.
uint32_t Wave::scratch_offset() const {
  return (1 + group.slot * kMaxWavesPerGroup + index) * group.shader.config.scratch_bytes;
}

uint32_t Wave::number() const { return group.first_wave + index; }

UnfinishedWrites Wave::unfinished_writes() const {
  UnfinishedWrites writes = {waits.unfinished(Counter::Lgkm, Event::Lds), waits.unfinished_stores()};
  // In CU mode, the group's accesses share one queue for LDS and one for memory, and keep their order once in it.
  if (!group.shader.config.wgp_mode) {
    writes.lds.finished = std::max(writes.lds.finished, sharing.lds_sent);
    writes.memory.finished = std::max(writes.memory.finished, sharing.stores_sent);
  }
  // The others may have passed the barrier as soon as this wave signalled, so nothing that it finished later counts.
  if (const auto& signal = sharing.at_signal) {
    writes.lds.finished = signal->lds.finished;
    writes.memory.finished = signal->memory.finished;
  }
  return writes;
}

[[gnu::flatten]] void Wave::write_vgpr(unsigned number, const Row& row, LaneMask lanes) {
  Row& to = vgprs[number];
  if (((row.undefined & lanes) | undefined_exec()) == 0 && number < group.shader.private_vgprs) {
    copy_lanes(to.values.data(), row.values.data(), lanes);
    return to.define(lanes);
  }
  to.take_lanes(row, lanes);
  to.undefined |= undefined_exec();
  to.partly_defined &= ~undefined_exec();

  // Both halves of the wave see the same 32 values of a shared VGPR, and the high half writes last.
  if (number < group.shader.private_vgprs) return;
  const LaneMask last_writers = lanes & ~(lanes >> kLanesPerHalf);
  to.take_lanes(row, last_writers);
  to.take_lanes(with_halves_swapped(row), std::rotl(last_writers, kLanesPerHalf));
}

}  // namespace kiln::sim
