// The chips that we know, and what follows from their limits.
#include "isa/encoding/chip.h"

#include <algorithm>
#include <initializer_list>

#include "isa/encoding/immediates.h"

namespace kiln::enc {
namespace {

constexpr uint64_t feature_set(std::initializer_list<Feature> features) {
  uint64_t set = 0;
  for (Feature feature : features) set |= uint64_t{1} << static_cast<unsigned>(feature);
  return set;
}

constexpr OpcodeEncoding kGfx1030Encodings[] = {
#define KILN_OPCODE(name, format, number, ...) {Format::format, number},
#include "isa/encoding/opcodes.inc"
#undef KILN_OPCODE
};

constexpr unsigned divide_up(unsigned value, unsigned step) { return (value + step - 1) / step; }
constexpr unsigned round_up(unsigned value, unsigned step) { return divide_up(value, step) * step; }

unsigned compute_units(const ResourceUse& use) { return use.wgp_mode ? 2 : 1; }
unsigned waves_per_group(const ResourceUse& use) { return std::max(1u, divide_up(use.workgroup_size, use.wave_size)); }

}  // namespace

constexpr Chip kGfx1030 = {
    .name = "gfx1030",
    .elf_flags = 0x36,
    .features = feature_set({Feature::Wave32, Feature::Ngg, Feature::WorkgroupProcessors, Feature::StoreCounter,
                             Feature::Vop3Literal, Feature::Sdwa, Feature::Dpp8, Feature::ScatteredImageAddresses,
                             Feature::SharedVgprs, Feature::ScratchBaseBySetreg, Feature::PermlaneAfterCmpxHazard,
                             Feature::DenormModeAfterFloatAtomicHazard}),
    .max_sgprs = 106,
    .max_vgprs = 256,
    .wave32_vgprs = {.registers = 1024, .allocation_step = 16, .encoding_step = 8},
    .wave64_vgprs = {.registers = 512, .allocation_step = 8, .encoding_step = 4},
    .max_waves_per_simd = 16,
    .simds_per_compute_unit = 2,
    .max_workgroups_per_compute_unit = 16,
    .max_workgroup_size = 1024,
    .max_compute_user_sgprs = 16,
    .max_graphics_user_sgprs = 32,
    .lds_bytes = 65536,
    .lds_encoding_step = 512,
    .lds_allocation_step = 1024,
    .lds_bytes_per_pixel_input = 48,
    .scratch_allocation_step = 1024,
    .constant_bus_limit = 2,
    .max_scattered_addresses = 13,
    .max_clause_length = 63,
    .counters = {.vm = 63, .exp = 7, .lgkm = 63, .vs = 63},
    .smem_offsets = {-(1 << 20), (1 << 20) - 1},
    .buffer_offsets = {0, 4095},
    .global_offsets = {-2048, 2047},
    .lds_offsets = {0, 65535},
    .code_alignment = 256,
    .code_padding = 256,
    .prefetch_bytes = 192,
    .encodings = kGfx1030Encodings,
};

namespace {

// The RDNA2 chips differ in their numbers of compute units and their caches, and in nothing that a Chip holds.
constexpr Chip rdna2(std::string_view name, uint32_t elf_flags) {
  Chip chip = kGfx1030;
  chip.name = name;
  chip.elf_flags = elf_flags;
  return chip;
}

constexpr Chip kGfx1031 = rdna2("gfx1031", 0x37);
constexpr Chip kGfx1032 = rdna2("gfx1032", 0x38);
constexpr Chip kGfx1033 = rdna2("gfx1033", 0x39);
constexpr Chip kGfx1034 = rdna2("gfx1034", 0x3e);
constexpr Chip kGfx1035 = rdna2("gfx1035", 0x3d);
constexpr Chip kGfx1036 = rdna2("gfx1036", 0x45);

constexpr const Chip* kChips[] = {&kGfx1030, &kGfx1031, &kGfx1032, &kGfx1033, &kGfx1034, &kGfx1035, &kGfx1036};

}  // namespace

std::span<const Chip* const> all_chips() { return kChips; }

const Chip* find_chip(std::string_view name) {
  const auto* found = std::ranges::find(kChips, name, &Chip::name);
  return found == std::end(kChips) ? nullptr : *found;
}

const Chip* find_chip_by_elf_flags(uint32_t elf_flags) {
  const auto* found = std::ranges::find(kChips, elf_flags & 0xff, &Chip::elf_flags);
  return found == std::end(kChips) ? nullptr : *found;
}

unsigned allocated_vgprs(const Chip& chip, unsigned wave_size, unsigned vgprs) {
  return round_up(std::max(vgprs, 1u), chip.vgpr_file(wave_size).allocation_step);
}

unsigned encode_vgpr_count(const Chip& chip, unsigned wave_size, unsigned vgprs) {
  return (std::max(vgprs, 1u) - 1) / chip.vgpr_file(wave_size).encoding_step;
}

unsigned max_vgprs_for_waves(const Chip& chip, unsigned wave_size, unsigned waves) {
  const VgprFile& file = chip.vgpr_file(wave_size);
  const unsigned share = file.registers / std::max(waves, 1u);
  return std::min<unsigned>(share - share % file.allocation_step, chip.max_vgprs);
}

unsigned min_waves_per_simd(const Chip& chip, const ResourceUse& use) {
  return divide_up(waves_per_group(use), chip.simds_per_compute_unit * compute_units(use));
}

unsigned occupancy(const Chip& chip, const ResourceUse& use) {
  if (use.vgprs > chip.max_vgprs || use.lds_bytes > chip.lds_bytes) return 0;
  const unsigned by_vgprs = chip.vgpr_file(use.wave_size).registers / allocated_vgprs(chip, use.wave_size, use.vgprs);
  const unsigned simds = chip.simds_per_compute_unit * compute_units(use);
  const unsigned group_waves = waves_per_group(use);

  unsigned groups = std::min<unsigned>(by_vgprs, chip.max_waves_per_simd) * simds / group_waves;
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
  return static_cast<uint16_t>((vm & 0xf) | exp << 4 | lgkm << 8 | (vm >> 4) << 14);
}

WaitCounts unpack_waitcnt(const Chip& chip, uint16_t immediate) {
  auto count = [](unsigned bits, uint8_t limit) -> uint8_t {
    return (bits & limit) == limit ? WaitCounts::kNoWait : bits & limit;
  };
  return {.vm = count((immediate & 0xf) | (immediate >> 14) << 4, chip.counters.vm),
          .exp = count(immediate >> 4, chip.counters.exp),
          .lgkm = count(immediate >> 8, chip.counters.lgkm)};
}

}  // namespace kiln::enc
