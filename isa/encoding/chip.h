// A chip as a table: its limits, its features by name, and its opcode numbers.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "isa/encoding/opcode.h"

namespace kiln::enc {

enum class Feature : uint8_t {
  Wave32,
  Ngg,
  WorkgroupProcessors,  // A workgroup may span two compute units (WGP mode).
  StoreCounter,         // Stores count on vscnt, not on vmcnt.
  Vop3Literal,
  Sdwa,
  Dpp8,
  ScatteredImageAddresses,
  SharedVgprs,
  ScratchBaseBySetreg,
  PermlaneAfterCmpxHazard,
  DenormModeAfterFloatAtomicHazard,
};

struct OpcodeEncoding {
  Format format;
  uint16_t number;
};

// The VGPRs of one SIMD, as waves of one size see them.
struct VgprFile {
  uint16_t registers;
  uint8_t allocation_step;
  uint8_t encoding_step;  // The unit of RSRC1.VGPRS.
};

struct OffsetRange {
  int32_t min;
  int32_t max;
  constexpr bool contains(int64_t offset) const { return offset >= min && offset <= max; }
};

// The largest value of each wait counter.
struct CounterLimits {
  uint8_t vm;
  uint8_t exp;
  uint8_t lgkm;
  uint8_t vs;
};

struct Chip {
  std::string_view name;
  uint32_t elf_flags;  // EF_AMDGPU_MACH.
  uint64_t features;   // A bit for each Feature.

  uint16_t max_sgprs;  // Addressable by a wave, besides VCC.
  uint16_t max_vgprs;
  VgprFile wave32_vgprs;
  VgprFile wave64_vgprs;
  uint8_t max_waves_per_simd;
  uint8_t simds_per_compute_unit;
  uint8_t max_workgroups_per_compute_unit;  // Those of more than one wave.
  uint16_t max_workgroup_size;
  uint8_t max_compute_user_sgprs;
  uint8_t max_graphics_user_sgprs;

  uint32_t lds_bytes;  // Of a compute unit, and the most for one workgroup.
  uint16_t lds_encoding_step;
  uint16_t lds_allocation_step;
  uint16_t lds_bytes_per_pixel_input;
  uint16_t scratch_allocation_step;  // Bytes per wave.

  uint8_t constant_bus_limit;
  uint8_t max_scattered_addresses;
  uint8_t max_clause_length;
  CounterLimits counters;
  OffsetRange smem_offsets;
  OffsetRange buffer_offsets;
  OffsetRange global_offsets;  // Scratch too.
  OffsetRange lds_offsets;
  uint16_t code_alignment;
  uint16_t code_padding;    // Bytes of s_code_end that should follow a program.
  uint16_t prefetch_bytes;  // How far instruction fetch may run ahead.

  std::span<const OpcodeEncoding> encodings;  // Indexed by Opcode.

  constexpr bool has(Feature feature) const { return (features >> static_cast<unsigned>(feature)) & 1; }
  constexpr const VgprFile& vgpr_file(unsigned wave_size) const {
    return wave_size == 32 ? wave32_vgprs : wave64_vgprs;
  }
  constexpr Format format(Opcode opcode) const { return encodings[static_cast<size_t>(opcode)].format; }
  constexpr unsigned number(Opcode opcode) const { return encodings[static_cast<size_t>(opcode)].number; }
};

extern const Chip kGfx1030;

std::span<const Chip* const> all_chips();
// Both give null for an unknown chip.
const Chip* find_chip(std::string_view name);
const Chip* find_chip_by_elf_flags(uint32_t elf_flags);

// What a shader holds while it is resident.
struct ResourceUse {
  unsigned wave_size = 64;
  unsigned vgprs = 1;
  unsigned lds_bytes = 0;       // Per workgroup.
  unsigned workgroup_size = 0;  // In lanes. 0 for stages whose waves stand alone.
  unsigned pixel_inputs = 0;    // Interpolated attributes, which live in LDS.
  bool wgp_mode = false;
};

// Waves per SIMD; 0 if a workgroup does not fit at all.
unsigned occupancy(const Chip& chip, const ResourceUse& use);
// The most VGPRs with which that many waves fit on a SIMD.
unsigned max_vgprs_for_waves(const Chip& chip, unsigned wave_size, unsigned waves);
// The waves that each SIMD must hold for one workgroup to be resident.
unsigned min_waves_per_simd(const Chip& chip, const ResourceUse& use);
// The VGPRs that a wave really gets, and the value of RSRC1.VGPRS, when it uses that many.
unsigned allocated_vgprs(const Chip& chip, unsigned wave_size, unsigned vgprs);
unsigned encode_vgpr_count(const Chip& chip, unsigned wave_size, unsigned vgprs);

}  // namespace kiln::enc
