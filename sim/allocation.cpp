#include "sim/allocation.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/amd/registers/registers.h"
#include "sim/workgroup.h"

namespace kiln::sim {
namespace {

// VCC, XNACK_MASK and FLAT_SCRATCH lie at the end of the allocation, from the top down. So each takes the room of
// those above it too.
constexpr unsigned kSgprsWithVcc = 2, kSgprsWithXnackMask = 4, kSgprsWithFlatScratch = 6;

unsigned round_up_to(unsigned value, unsigned step) { return (value + step - 1) / step * step; }

// A count of VGPRs from the chip's Limits, as waves of this size see it.
unsigned scale_vgprs(const Hardware& hardware, unsigned wave_size, unsigned count) {
  return (hardware.has(Trait::LargeVgprFile) ? count * 3 / 2 : count) * (kMaxLanes / wave_size);
}

}  // namespace

unsigned allocated_vgprs(const Hardware& hardware, const ShaderConfig& config) {
  if (config.wave_size == 32 && !hardware.has(Trait::Wave32)) throw Fault("this chip lacks wave32");
  if (config.shared_vgprs > 0 && !hardware.has(Trait::SharedVgprs)) throw Fault("this chip has no shared VGPRs");
  const unsigned requested = (reg::rsrc1::kVgprs.get(config.rsrc1) + 1) * (config.wave_size == 32 ? 8 : 4);
  if (requested > kMaxWaveVgprs) throw Fault("a wave may have at most 256 VGPRs");
  return round_up_to(requested, scale_vgprs(hardware, config.wave_size, hardware.limits.wave64_vgpr_step));
}

void check_residency(const Hardware& hardware, const ShaderConfig& config, unsigned waves) {
  const Limits& limits = hardware.limits;
  const unsigned simds = limits.simds_per_compute_unit * (config.wgp_mode && hardware.has(Trait::Wave32) ? 2 : 1);
  const unsigned waves_per_simd = (waves + simds - 1) / simds;
  // A shared VGPR has 32 values, so it takes half the room of a private one.
  const unsigned vgprs = allocated_vgprs(hardware, config) + config.shared_vgprs / 2;
  const unsigned file = scale_vgprs(hardware, config.wave_size, limits.wave64_vgprs);
  if (waves_per_simd > limits.waves_per_simd || waves_per_simd * vgprs > file)
    throw Fault(fmt::format("{} waves of {} VGPRs cannot all be resident, as a workgroup must", waves, vgprs));
}

SgprAllocation::SgprAllocation(const Hardware& hardware, const ShaderConfig& config)
    : nameable_(hardware.limits.sgprs) {
  if (hardware.limits.sgpr_step == 0) return;
  allocated_ = round_up_to((reg::rsrc1::kSgprs.get(config.rsrc1) + 1) * 8, hardware.limits.sgpr_step);
  if (hardware.has(Trait::Xnack)) reserved_ = kSgprsWithXnackMask;
}

void SgprAllocation::use(RegisterRange range) {
  if (allocated_ == 0) return;
  if (range.first < nameable_) named_ = std::max<unsigned>(named_, range.first + range.count);
  const unsigned pair = range.first & ~1u;
  if (pair == enc::code::kVccLo) reserved_ = std::max(reserved_, kSgprsWithVcc);
  if (pair == enc::code::kFlatScratch) reserved_ = kSgprsWithFlatScratch;
  if (named_ + reserved_ > allocated_)
    throw Fault(fmt::format("{} SGPRs and {} for VCC, XNACK_MASK and FLAT_SCRATCH are beyond the {} allocated", named_,
                            reserved_, allocated_));
}

bool SgprAllocation::add(const SgprAllocation& other) {
  named_ = std::max(named_, other.named_);
  reserved_ = std::max(reserved_, other.reserved_);
  return named_ + reserved_ <= allocated_;
}

}  // namespace kiln::sim
