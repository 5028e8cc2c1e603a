// A wave's registers.
#include "sim/wave.h"

#include <fmt/format.h>

#include "isa/object/registers.h"
#include "sim/workgroup.h"

namespace kiln::sim {
namespace {

constexpr unsigned kMaxWavesPerGroup = 32;

}  // namespace

Wave::Wave(Workgroup& group, unsigned index)
    : gpu(group.shader.gpu),
      group(group),
      workspace(*group.shader.workspace),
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
  scalars.fill(kUndefinedWord);
  scalars[enc::code::kNull] = {};
  scc = {0, 1};
  mode = {reg::rsrc1::kFloatMode.get(config.rsrc1) | reg::rsrc1::kDx10Clamp.get(config.rsrc1) << 8 |
          reg::rsrc1::kIeeeMode.get(config.rsrc1) << 9};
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

void Wave::write_vgpr(unsigned number, const Row& row, LaneMask lanes) {
  Row& to = vgprs[number];
  copy_lanes(to.values.data(), row.values.data(), lanes);
  const LaneMask unknown = undefined_exec();
  to.undefined = (to.undefined & ~lanes) | (row.undefined & lanes) | unknown;
  to.partly_defined = ((to.partly_defined & ~lanes) | (row.partly_defined & lanes)) & ~unknown;
  for_each_lane(row.partly_defined & lanes, [&](unsigned lane) { to.undefined_bits[lane] = row.undefined_bits[lane]; });

  // Both halves of the wave see the same 32 values of a shared VGPR, and the high half writes last.
  if (number < group.shader.private_vgprs) return;
  for_each_lane(lanes, [&](unsigned lane) {
    const Word word = row.get(lane);
    to.set(lane, word);
    to.set(lane ^ kLanesPerHalf, word);
  });
}

}  // namespace kiln::sim
