// A chip as a table: its limits, its features by name, and its opcode numbers.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "isa/amd/encoding/opcode.h"

namespace kiln::reg {
struct ChipLayout;
}

namespace kiln::enc {

enum class Feature : uint8_t {
  // Instructions and operands.
  Wave32,  // A wave64 then runs as two halves.
  NullRegister,
  ZeroFlagSources,  // VCCZ and EXECZ may be operands, and a wait may take its count from an SGPR.
  Vop3Literal,
  Sdwa,
  Dpp8,
  DppAcrossRows,  // The wave shifts and row_bcast, in place of row_share, row_xmask and fetch-inactive.
  Vop3Dpp,
  ScalarSourceWithDpp,    // Source 1 of VOP3 with DPP need not be a VGPR.
  HalfRegisters,          // op_sel works in the 32-bit encodings, where 16-bit operands lie in v0-v127.
  HalfResultsFillDword,   // A 16-bit result of VOP1 or VOP2 clears the high half, unless kKeepsOtherHalf.
  CmpxWritesDestination,  // v_cmpx writes a scalar pair besides EXEC.
  DualIssue,              // See dual.h.
  DualSharesPorts,        // The two of a pair may read one VGPR through one port, and two moves use different ports.
  FixedFloatModes,        // MODE has no IEEE and DX10_CLAMP bits: omod always applies, and clamp takes NaN to 0.
  SharedVgprs,
  PermuteSpansWave,        // ds_permute and ds_bpermute reach all 64 lanes.
  WideClock,               // The cycle counter has 64 bits in two hardware registers, and not 20 in one.
  UnsignedProgramCounter,  // s_getpc_b64 fills the upper 16 bits with zeros, where an address needs its sign.

  // Memory.
  WorkgroupProcessors,     // A workgroup may span two compute units (WGP mode).
  OrderedComputeUnit,      // Within one, a load sees earlier stores that have not finished.
  StoreCounter,            // Stores count on vscnt, not on vmcnt.
  LoadsHoldInactiveLanes,  // A pending load holds its whole VGPR.
  OptionalLoadOrder,       // Loads and samples return in order only with RSRC1.MEM_ORDERED.
  DlcBypassesL1,           // A coherent load needs dlc besides glc, and a store may not have it.
  CoherentStores,          // Every store goes through to L2, without glc.
  ImageDimensions,         // An image instruction names its dimension. Else the descriptor does, and 1D is 2D.
  ScratchBaseBySetreg,
  FlatScratchSgprs,  // The scratch base is in code::kFlatScratch, and a scratch access needs an address register.
  ScratchBaseAtLaunch,
  TwoScratchAddresses,    // A scratch access may add a VGPR and an SGPR.
  ReplaysClauses,         // XNACK: after a page miss a run of memory instructions starts again, and needs its sources.
  Fmask,                  // A multisampled colour image may keep its samples in any order, which a second image gives.
  CacheScopes,            // A scope and a temporal hint take the place of glc, slc and dlc.
  ConstantBufferOffsets,  // The scalar offset of a buffer instruction may be an inline constant.
  UnorderedLoadResults,   // Loads count down in order, but may write their VGPRs in any.
  PointSamplesAsLoads,    // image_sample, _l and _lz may return in order with loads, and not with samples.

  // Stages.
  Ngg,
  LegacyVertexStages,  // The hardware VS, and geometry shaders with a copy shader.
  PassthroughWithoutMessage,
  PackedPrimitives,      // An NGG wave always gets its primitive in the form of the export, with corners 9 bits apart.
  AttributeRing,         // Parameters go through memory: there are no parameter exports.
  TessFactorMessage,     // A hull group may say that all its factors are 0, or all 1.
  HullWaveIndex,         // In s5, in place of a VGPR with the vertex's place in the group.
  WaveIndexInGroupInfo,  // Bits 24:20 of a compute wave's group info. Else the ordered append term, 11:6, serves.
  PackedLocalIds,
  GroupIdsInTrapRegisters,  // ttmp9 has x, ttmp7 y and z, and bits 29:25 of ttmp8 the wave's index.
  ExportFlags,              // compr and vm, and the null target.
  OptionalPixelExport,      // A pixel shader with nothing to say need not export.
  PackedRedAlphaExport,     // 32_AR has alpha in the second channel, not the fourth.
  AlphaInDepthExport,       // Alpha to coverage reads the depth export, if there is one.
  DualSourceTargets,        // Both sources of a blend go to targets of their own, interleaved by lanes.
  VgprDeallocation,

  // Hazards and errata. docs/internals/errata.md states each.
  WaitStates,
  DependencyHazards,
  TranscendentalUseHazard,
  ScalarReadHazard,
  DualOverwriteHazard,
  PermlaneAfterCmpxHazard,
  NopEndsPermlaneHazard,
  DenormModeAfterFloatAtomicHazard,
  NegativeScratchOffsetErratum,
  ShiftedVertexInputsErratum,
  WideMultiplyOverlapErratum,
  FewLaunchSgprsErratum,
  LongImageAfterExecHazard,
  CompressedImageLoadErratum,
  PartialScalarLoadErratum,
  ExportConflictErratum,
  DualQuadErratum,
  SplitInvocationsErratum,
  ExportPriorityErratum,
  AttributeRingWaitErratum,

  Count,
};

using FeatureSet = std::array<bool, static_cast<size_t>(Feature::Count)>;

struct InstructionSet;

struct OpcodeEncoding {
  static constexpr uint16_t kAbsent = 0xffff;
  Format format;
  uint16_t number;
};

// The VGPRs of one SIMD, as waves of one size see them.
struct VgprFile {
  uint16_t registers;
  uint8_t allocation_step;
  uint8_t encoding_step;  // The unit of RSRC1.VGPRS.
};

// The SGPRs of one SIMD. All 0 where every wave has all that it can address.
struct SgprFile {
  uint16_t registers = 0;
  uint8_t allocation_step = 0;
  uint8_t encoding_step = 0;  // The unit of RSRC1.SGPRS.
};

struct OffsetRange {
  int32_t min;
  int32_t max;
  constexpr bool contains(int64_t offset) const { return offset >= min && offset <= max; }
};

// The counters of unfinished operations on which a wave can wait. Unset is for a table that leaves an entry out.
// RDNA4 calls Vm loadcnt, Lgkm dscnt and Vs storecnt, and has split the last two off Vm and Lgkm.
enum class WaitCounter : uint8_t { Unset, Vm, Exp, Lgkm, Vs, Sample, Km };

// The largest value of each wait counter.
struct CounterLimits {
  uint8_t vm;
  uint8_t exp;
  uint8_t lgkm;
  uint8_t vs;
  uint8_t sample = 0;
  uint8_t km = 0;

  constexpr uint8_t of(WaitCounter counter) const {
    const uint8_t limits[] = {0, vm, exp, lgkm, vs, sample, km};
    return limits[static_cast<size_t>(counter)];
  }
};

// The counter on which each kind of operation counts.
struct CounterUse {
  WaitCounter vector_load;
  WaitCounter vector_store;
  WaitCounter lds;
  WaitCounter scalar_load;
  WaitCounter parameter_load;
  WaitCounter exports;
  WaitCounter sample;
};

// Rough figures in cycles, which guide the scheduler and give the statistics. No result depends on them.
struct Timings {
  uint16_t scalar_alu;  // From the issue until the result can be read, as are the next three.
  uint16_t scalar_load;
  uint16_t lds;
  uint16_t vector_memory;
  uint16_t vector_pipeline;  // What a VALU result takes beyond the cycles of its issue.
  uint16_t slow_issue;       // Of a transcendental or a 32-bit integer product.
  uint16_t double_issue;     // Of an operation on 64-bit floats.
};

struct Chip {
  std::string_view name;
  uint32_t elf_flags;  // EF_AMDGPU_MACH.
  FeatureSet features;

  uint16_t max_sgprs;  // Addressable by a wave, besides VCC.
  uint16_t max_vgprs;
  VgprFile wave32_vgprs;
  VgprFile wave64_vgprs;
  SgprFile sgprs;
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
  uint8_t max_scattered_addresses;  // The last of them may begin a tuple.
  uint8_t max_clause_length;
  CounterLimits counters;
  CounterUse counter_of;
  Timings timings;
  OffsetRange smem_offsets;
  OffsetRange buffer_offsets;
  OffsetRange global_offsets;  // Scratch too.
  OffsetRange lds_offsets;
  uint16_t code_alignment;
  uint16_t code_padding;    // Bytes of s_code_end that should follow a program.
  uint16_t prefetch_bytes;  // How far instruction fetch may run ahead.

  std::span<const OpcodeEncoding> encodings;  // Indexed by Opcode.
  const InstructionSet* instruction_set;
  const reg::ChipLayout& registers;  // A reference, so that a chip without one does not build.

  constexpr bool has(Feature feature) const { return features[static_cast<size_t>(feature)]; }
  constexpr bool has(Opcode opcode) const { return number(opcode) != OpcodeEncoding::kAbsent; }
  constexpr const VgprFile& vgpr_file(unsigned wave_size) const {
    return wave_size == 32 ? wave32_vgprs : wave64_vgprs;
  }
  constexpr Format format(Opcode opcode) const { return encodings[static_cast<size_t>(opcode)].format; }
  constexpr unsigned number(Opcode opcode) const { return encodings[static_cast<size_t>(opcode)].number; }
};

extern const Chip kGfx900, kGfx1030, kGfx1100, kGfx1151, kGfx1201;

inline constexpr size_t kChipCount = 21;
std::span<const Chip* const, kChipCount> all_chips();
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
  unsigned sgprs = 1;         // With reserved_sgprs().
  unsigned shared_vgprs = 0;  // Each takes half the room of a wave64's own.
};

// Waves per SIMD; 0 if a workgroup does not fit at all.
unsigned occupancy(const Chip& chip, const ResourceUse& use);
// The most VGPRs with which that many waves fit on a SIMD, besides so many shared ones.
unsigned max_vgprs_for_waves(const Chip& chip, unsigned wave_size, unsigned waves, unsigned shared_vgprs = 0);
// The waves that each SIMD must hold for one workgroup to be resident.
unsigned min_waves_per_simd(const Chip& chip, const ResourceUse& use);
// The VGPRs that a wave really gets, and the value of RSRC1.VGPRS, when it uses that many.
unsigned allocated_vgprs(const Chip& chip, unsigned wave_size, unsigned vgprs);
unsigned encode_vgpr_count(const Chip& chip, unsigned wave_size, unsigned vgprs);
// The same for SGPRs, on a chip that allocates them.
unsigned allocated_sgprs(const Chip& chip, unsigned sgprs);
// What such a chip takes from the end of a wave's SGPRs: VCC, then XNACK_MASK, then FLAT_SCRATCH, as far as needed.
constexpr unsigned reserved_sgprs(const Chip& chip, bool flat_scratch) {
  return flat_scratch ? 6 : chip.has(Feature::ReplaysClauses) ? 4 : 2;
}

}  // namespace kiln::enc
