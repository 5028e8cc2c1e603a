// What follows from a chip's limits.
#include "isa/amd/encoding/chip.h"

#include <algorithm>

#include "isa/amd/encoding/immediates.h"
#include "isa/amd/encoding/instruction_set.h"

namespace kiln::enc {
namespace {

constexpr unsigned divide_up(unsigned value, unsigned step) { return (value + step - 1) / step; }
constexpr unsigned round_up(unsigned value, unsigned step) { return divide_up(value, step) * step; }

unsigned compute_units(const ResourceUse& use) { return use.wgp_mode ? 2 : 1; }
unsigned waves_per_group(const ResourceUse& use) { return std::max(1u, divide_up(use.workgroup_size, use.wave_size)); }

}  // namespace

unsigned allocated_vgprs(const Chip& chip, unsigned wave_size, unsigned vgprs) {
  return round_up(std::max(vgprs, 1u), chip.vgpr_file(wave_size).allocation_step);
}

unsigned allocated_sgprs(const Chip& chip, unsigned sgprs) {
  return round_up(std::max(sgprs, 1u), chip.sgprs.allocation_step);
}

unsigned encode_vgpr_count(const Chip& chip, unsigned wave_size, unsigned vgprs) {
  return (std::max(vgprs, 1u) - 1) / chip.vgpr_file(wave_size).encoding_step;
}

unsigned max_vgprs_for_waves(const Chip& chip, unsigned wave_size, unsigned waves, unsigned shared_vgprs) {
  const VgprFile& file = chip.vgpr_file(wave_size);
  const unsigned share = file.registers / std::max(waves, 1u) - shared_vgprs / 2;
  // Shared VGPRs are numbered after the wave's own, and must not pass the last that an instruction can name.
  return std::min<unsigned>(share - share % file.allocation_step, chip.max_vgprs - shared_vgprs);
}

unsigned min_waves_per_simd(const Chip& chip, const ResourceUse& use) {
  return divide_up(waves_per_group(use), chip.simds_per_compute_unit * compute_units(use));
}

unsigned occupancy(const Chip& chip, const ResourceUse& use) {
  if (use.vgprs > chip.max_vgprs || use.lds_bytes > chip.lds_bytes) return 0;
  const unsigned vgprs = allocated_vgprs(chip, use.wave_size, use.vgprs) + use.shared_vgprs / 2;
  unsigned by_registers = chip.vgpr_file(use.wave_size).registers / vgprs;
  if (chip.sgprs.registers != 0)
    by_registers = std::min(by_registers, chip.sgprs.registers / allocated_sgprs(chip, use.sgprs));
  const unsigned simds = chip.simds_per_compute_unit * compute_units(use);
  const unsigned group_waves = waves_per_group(use);

  unsigned groups = std::min<unsigned>(by_registers, chip.max_waves_per_simd) * simds / group_waves;
  const unsigned lds = round_up(use.lds_bytes, chip.lds_allocation_step) +
                       round_up(use.pixel_inputs * chip.lds_bytes_per_pixel_input, chip.lds_allocation_step);
  if (lds > 0) groups = std::min(groups, chip.lds_bytes * compute_units(use) / lds);
  if (group_waves > 1) groups = std::min(groups, chip.max_workgroups_per_compute_unit * compute_units(use));
  return divide_up(groups * group_waves, simds);
}

uint16_t pack_waitcnt(const Chip& chip, WaitCounts counts) {
  const unsigned vm = std::min(counts.vm, chip.counters.vm);
  const unsigned exp = std::min(counts.exp, chip.counters.exp);
  const unsigned lgkm = std::min(counts.lgkm, chip.counters.lgkm);
  const WaitcntFields at = chip.instruction_set->waitcnt;
  return static_cast<uint16_t>((vm & 0xf) << at.vm_low | (vm >> 4) << at.vm_high | exp << at.exp | lgkm << at.lgkm);
}

WaitCounts unpack_waitcnt(const Chip& chip, uint16_t immediate) {
  auto count = [](unsigned bits, uint8_t limit) -> uint8_t {
    return (bits & limit) == limit ? WaitCounts::kNoWait : bits & limit;
  };
  const WaitcntFields at = chip.instruction_set->waitcnt;
  return {.vm = count((immediate >> at.vm_low & 0xf) | immediate >> at.vm_high << 4, chip.counters.vm),
          .exp = count(immediate >> at.exp, chip.counters.exp),
          .lgkm = count(immediate >> at.lgkm, chip.counters.lgkm)};
}

}  // namespace kiln::enc
