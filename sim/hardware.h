// What the simulator knows of each chip. It is written from AMD's guides, Mesa and LLVM, and takes nothing from the
// compiler's enc::Chip, so that a feature which the compiler forgets is still checked.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kiln::sim {

// hardware.cpp says which chips have each, and on whose word.
enum class Trait : uint8_t {
  // Instructions.
  Wave32,
  DualIssue,
  DualSharesPorts,             // A pair may read one VGPR twice through a port, and two moves use different ports.
  PackedFmacRepeatsConstants,  // v_pk_fmac_f16 sees an inline constant in both halves.
  FixedFloatModes,             // No IEEE and DX10_CLAMP bits: omod always applies, and clamp takes NaN to 0.
  WideClock,                   // SHADER_CYCLES has 64 bits, not 20.
  HalfResultsFillDword,        // A 16-bit result of VOP1 or VOP2 clears the high half.
  PermuteSpansWave,            // ds_permute and ds_bpermute reach all 64 lanes.
  LargeVgprFile,               // Half as many registers again, allocated in steps that are as much larger.
  SharedVgprs,

  // Memory.
  OrderedComputeUnit,      // Within one, a load sees earlier stores that have not finished.
  StoreCounter,            // Stores count on vscnt, not on vmcnt.
  SplitCounters,           // Samples count on samplecnt, and scalar loads and messages on kmcnt.
  UnorderedLoadResults,    // Vector loads count down in order, but write their VGPRs in any.
  PointSamplesAsLoads,     // image_sample, _l and _lz may take the way of loads, and overtake other samples.
  CacheScopes,             // A scope, in place of glc and dlc, says which caches an access passes by.
  DenormalsInAtomics,      // Float atomics in memory flush nothing.
  WholeScalarElements,     // A scalar buffer load gives 0 for a dword of which only a part is in bounds.
  LoadsHoldInactiveLanes,  // A pending load holds its whole VGPR.
  OptionalLoadOrder,       // Loads and samples return in order only with MEM_ORDERED.
  DlcBypassesL1,           // A coherent load needs dlc besides glc.
  ImageDimensions,         // An image instruction names its dimension. Else the descriptor does, and 1D is 2D.
  Fmask,                   // A multisampled colour image has a map from samples to the places where they lie.
  CompressedImageStores,   // Image descriptors have WRITE_COMPRESS_ENABLE.
  SharedExponentStores,    // Image stores and colour targets can write the 5_9_9_9 format.
  ScratchBaseBySetreg,
  FlatScratchSgprs,
  ScratchBaseAtLaunch,
  Xnack,  // Loads are replayed after a failed address translation, and XNACK_MASK takes two SGPRs.

  // Stages.
  Ngg,
  LegacyVertexStages,
  PassthroughWithoutMessage,
  ImpliedStages,          // VGT_SHADER_STAGES_EN says only whether there are a hull and a geometry shader.
  PackedPrimitiveInputs,  // Indices are nine bits apart, at launch and in exports, and GS takes three VGPRs, not five.
  AttributeRing,
  TessFactorMessage,
  HullWaveIndex,
  PackedLocalIds,
  InterleavedLocalIds,  // COMPUTE_NUM_THREAD can ask for lanes in squares of four.
  GroupIdsInTrapRegisters,
  WaveIdInGroupInfo,     // Bits 24:20 of a compute wave's group info.
  PrimitiveGroupBreaks,  // GE_CNTL has BREAK_PRIMGRP_AT_EOI, in place of BREAK_WAVE_AT_EOI.
  ExportFlags,           // compr and vm, and the null target.
  OptionalPixelExport,
  PackedRedAlphaExport,  // 32_AR has alpha in the second channel, not the fourth.
  AlphaInDepthExport,    // Alpha to coverage reads the depth export, if there is one.
  VgprDeallocation,

  // Hazards and errata. docs/internals/simulator.md and docs/internals/simulator-graphics.md state each.
  WaitStates,
  DependencyHazards,
  TranscendentalUseHazard,
  ParameterLoadHazards,
  ScalarReadHazard,
  DualOverwriteHazard,
  NopEndsPermlaneHazard,
  ScatteredAddressesAfterExecHazard,
  ShiftedVertexInputsErratum,
  WideMultiplyOverlapErratum,
  FewLaunchSgprsErratum,
  PackedDppErratum,
  PartialScalarLoadErratum,
  NegativeScratchOffsetErratum,
  ScratchSwizzleErratum,
  HalfGatherErratum,
  CompressedImageLoadErratum,
  BrokenDualQuad,
  ExportConflictErratum,
  GroupPerInvocationErratum,
  ExportPriorityErratum,
  AttributeRingWaitErratum,

  Count,
};

// A number that has no default, so that a family which leaves one out does not compile.
class Figure {
 public:
  constexpr Figure(unsigned value) : value_(value) {}
  constexpr operator unsigned() const { return value_; }

 private:
  unsigned value_;
};

// What the chips of one family have in common.
struct Limits {
  Figure sgprs;      // That a wave can name, besides VCC.
  Figure sgpr_step;  // Of their allocation; 0 where every wave has them all.
  Figure
      wave64_vgprs;  // Of one SIMD, without Trait::LargeVgprFile. Wave32 has twice as many, in steps of twice the size.
  Figure wave64_vgpr_step;
  Figure waves_per_simd;
  Figure simds_per_compute_unit;
  Figure constant_bus;  // The scalar values that one VALU instruction may read.
  Figure clause_length;
  Figure lgkm_count;  // The largest value of that wait counter.
  Figure prefetch_bytes;
  Figure scratch_step;  // The unit of WAVESIZE, in bytes.
  Figure least_ngg_vertices;
};

inline constexpr unsigned kMaxWaveVgprs = 256, kMaxWorkgroupLanes = 1024, kMaxLdsBytes = 65536, kLdsUnit = 512;

struct Hardware {
  std::string_view name;
  Limits limits;
  std::array<bool, static_cast<size_t>(Trait::Count)> traits{};

  constexpr bool has(Trait trait) const { return traits[static_cast<size_t>(trait)]; }
};

// For a name such as "gfx1030". Throws a Fault for a chip that the simulator does not know.
const Hardware& find_hardware(std::string_view name);

}  // namespace kiln::sim
