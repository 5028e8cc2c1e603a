// The table of chips. It is built while compiling, which fails unless every trait has a mark for every chip.
#include "sim/hardware.h"

#include <array>
#include <string>

#include "sim/fault.h"

namespace kiln::sim {
namespace {

// The figures are those of ACO's aco_ir.cpp and of the ISA guides.
constexpr Limits kVegaLimits = {
    .sgprs = 102,
    .sgpr_step = 16,
    .wave64_vgprs = 256,
    .wave64_vgpr_step = 4,
    .waves_per_simd = 10,
    .simds_per_compute_unit = 4,
    .constant_bus = 1,
    .clause_length = 0,
    .lgkm_count = 15,
    .prefetch_bytes = 0,
    .scratch_step = 1024,
    .least_ngg_vertices = 0,
};
constexpr Limits kRdna2Limits = {
    .sgprs = 106,
    .sgpr_step = 0,
    .wave64_vgprs = 512,
    .wave64_vgpr_step = 8,
    .waves_per_simd = 16,
    .simds_per_compute_unit = 2,
    .constant_bus = 2,
    .clause_length = 63,
    .lgkm_count = 63,
    .prefetch_bytes = 192,
    .scratch_step = 1024,
    .least_ngg_vertices = 29,
};
// RDNA3.5 and RDNA4 have these too.
constexpr Limits kRdna3Limits = {
    .sgprs = 106,
    .sgpr_step = 0,
    .wave64_vgprs = 512,
    .wave64_vgpr_step = 8,
    .waves_per_simd = 16,
    .simds_per_compute_unit = 2,
    .constant_bus = 2,
    .clause_length = 32,
    .lgkm_count = 63,
    .prefetch_bytes = 192,
    .scratch_step = 256,
    .least_ngg_vertices = 1,
};

struct TraitRow {
  Trait trait;
  std::string_view marks;  // X or a dot for each chip, with a space between families.
};

using TraitRows = std::array<TraitRow, static_cast<size_t>(Trait::Count)>;

consteval TraitRows trait_rows() {
  using enum Trait;
  // The comments name the source. A name such as has_ls_vgpr_init_bug is a flag in Mesa's ac_gpu_info.c.
  // clang-format off
  return {{
    //                               gfx 90   103     110  115  120
    //                                   029c 0123456 0123 0123 01
    {Wave32,                            ".... XXXXXXX XXXX XXXX XX"},
    {DualIssue,                         ".... ....... XXXX XXXX XX"},  // RDNA3 guide, 7.6
    {DualSharesPorts,                   ".... ....... .... .... XX"},  // RDNA4 guide, 7.8
    {PackedFmacRepeatsConstants,        ".... ....... XXXX XXXX XX"},  // aco_register_allocation.cpp
    {FixedFloatModes,                   ".... ....... .... .... XX"},  // RDNA4 guide, 3.4.3 and 7.2.3.1
    {WideClock,                         ".... ....... .... .... XX"},  // RDNA4 guide, 3.4.11
    {HalfResultsFillDword,              "XXXX ....... .... .... .."},  // aco_ir.cpp
    {PermuteSpansWave,                  "XXXX ....... .... .... XX"},  // RDNA2 guide, 10.4.4; RDNA4, 12.5.2
    {LargeVgprFile,                     ".... ....... XX.. .X.. XX"},  // aco_ir.cpp
    {SharedVgprs,                       ".... XXXXXXX XXXX XXXX .."},  // RDNA2 guide, 3.6.5
    {OrderedComputeUnit,                "XXXX XXXXXXX .... .... .."},  // aco_insert_waitcnt.cpp
    {StoreCounter,                      ".... XXXXXXX XXXX XXXX XX"},  // RDNA2 guide, 4.4
    {SplitCounters,                     ".... ....... .... .... XX"},  // RDNA4 guide, 5.7.1
    {UnorderedLoadResults,              ".... ....... .... .... XX"},  // The same
    {PointSamplesAsLoads,               ".... ....... .... XXX. .."},  // has_point_sample_accel
    {CacheScopes,                       ".... ....... .... .... XX"},  // RDNA4 guide, 4.1.1
    {DenormalsInAtomics,                ".... ....... .... .... XX"},  // RDNA4 guide, 13.2
    {WholeScalarElements,               ".... ....... .... .... XX"},  // RDNA4 guide, 8.1.2
    {LoadsHoldInactiveLanes,            ".... ....... XXXX XXXX XX"},  // ACO's README-ISA.md
    {OptionalLoadOrder,                 ".... XXXXXXX XXXX XXXX .."},  // radv_shader.c
    {DlcBypassesL1,                     ".... XXXXXXX .... .... .."},  // ac_shader_util.c
    {ImageDimensions,                   ".... XXXXXXX XXXX XXXX XX"},  // radv_shader.c
    {Fmask,                             "XXXX XXXXXXX .... .... .."},  // ac_gpu_info.c
    {CompressedImageStores,             ".... XXXXXXX XXXX XXXX XX"},  // ac_descriptors.c
    {SharedExponentStores,              ".... XXXXXXX XXXX XXXX XX"},
    {ScratchBaseBySetreg,               ".... XXXXXXX .... .... .."},  // aco_lower_to_hw_instr.cpp
    {FlatScratchSgprs,                  "XXXX ....... .... .... .."},  // The same
    {ScratchBaseAtLaunch,               ".... ....... XXXX XXXX XX"},  // The same
    {Xnack,                             ".XXX ....... .... .... .."},  // aco_ir.cpp of Mesa 25
    {Ngg,                               ".... XXXXXXX XXXX XXXX XX"},
    {LegacyVertexStages,                "XXXX XXXXXXX .... .... .."},
    {PassthroughWithoutMessage,         ".... ..X.XXX XXXX XXXX XX"},  // ac_gpu_info.c
    {ImpliedStages,                     ".... ....... .... .... XX"},  // radv_cmd_buffer.c
    {PackedPrimitiveInputs,             ".... ....... .... .... XX"},  // radv_shader_args.c
    {AttributeRing,                     ".... ....... XXXX XXXX XX"},  // ac_gpu_info.c
    {TessFactorMessage,                 ".... ....... XXXX XXXX XX"},  // RDNA3 guide
    {HullWaveIndex,                     ".... ....... XXXX XXXX XX"},  // ac_nir_lower_intrinsics_to_args.c
    {PackedLocalIds,                    ".... ....... XXXX XXXX XX"},  // ac_gpu_info.c
    {InterleavedLocalIds,               ".... ....... .... .... XX"},  // radv_shader.c
    {GroupIdsInTrapRegisters,           ".... ....... .... .... XX"},  // RDNA4 guide, 3.5.3.4
    {WaveIdInGroupInfo,                 ".... XXXXXXX XXXX XXXX .."},  // ac_nir_lower_intrinsics_to_args.c
    {PrimitiveGroupBreaks,              ".... ....... XXXX XXXX XX"},  // radv_cmd_buffer.c
    {ExportFlags,                       "XXXX XXXXXXX .... .... .."},  // ac_nir_lower_ps_late.c
    {OptionalPixelExport,               ".... XXXXXXX XXXX XXXX XX"},  // The same
    {PackedRedAlphaExport,              ".... XXXXXXX XXXX XXXX XX"},  // The same
    {AlphaInDepthExport,                ".... ....... XXXX XXXX XX"},  // radv_cmd_buffer.c
    {VgprDeallocation,                  ".... ....... XXXX XXXX XX"},  // RDNA3 guide
    {WaitStates,                        "XXXX ....... .... .... .."},  // Vega guide, 4.5
    {DependencyHazards,                 ".... ....... XXXX XXXX .."},  // ACO's README-ISA.md
    {TranscendentalUseHazard,           ".... ....... XXXX .... .."},  // aco_insert_NOPs.cpp
    {ParameterLoadHazards,              ".... ....... XXXX XXXX XX"},  // The same
    {ScalarReadHazard,                  ".... ....... .... .... XX"},  // RDNA4 guide, 5.7
    {DualOverwriteHazard,               ".... ....... .... .... XX"},  // RDNA4 guide, 7.8
    {NopEndsPermlaneHazard,             ".... ....... XXXX XXXX XX"},  // aco_insert_NOPs.cpp
    {ScatteredAddressesAfterExecHazard, ".... XXXXXXX .... .... .."},  // The same, of Mesa 26
    {ShiftedVertexInputsErratum,        "XX.. ....... .... .... .."},  // has_ls_vgpr_init_bug
    {WideMultiplyOverlapErratum,        ".... ....... XXXX .... .."},  // LLVM's MADIntraFwdBug
    {FewLaunchSgprsErratum,             ".... ....... X.X. .... .."},  // LLVM's UserSGPRInit16Bug
    {PackedDppErratum,                  ".... ....... XXXX XXXX XX"},  // ACO's README-ISA.md, of Mesa 26
    {PartialScalarLoadErratum,          "XX.. ....... .... .... .."},  // has_smem_partial_oob_access_bug
    {NegativeScratchOffsetErratum,      "XXXX ....... .... .... .."},  // aco_ir.cpp
    {ScratchSwizzleErratum,             ".... ....... XXXX XXXX .."},  // LLVM's FlatScratchSVSSwizzleBug
    {HalfGatherErratum,                 "XXXX ....... .... .... .."},  // LLVM's ImageGather4D16Bug
    {CompressedImageLoadErratum,        ".... ..XX.X. .... .... .."},  // has_image_load_dcc_bug
    {BrokenDualQuad,                    "X... ....... .... .... .."},  // rbplus_allowed
    {ExportConflictErratum,             ".... ....... XXXX .... .."},  // has_export_conflict_bug
    {GroupPerInvocationErratum,         ".... XXXXXXX .... .... .."},  // radv_pipeline_graphics.c
    {ExportPriorityErratum,             ".... ....... .... XXXX .."},  // LLVM's RequiredExportPriority
    {AttributeRingWaitErratum,          ".... ....... XXXX XXXX .."},  // has_attr_ring_wait_bug
  }};
  // clang-format on
}

consteval auto make_chips() {
  std::array chips = {
      Hardware{"gfx900", kVegaLimits},   Hardware{"gfx902", kVegaLimits},   Hardware{"gfx909", kVegaLimits},
      Hardware{"gfx90c", kVegaLimits},   Hardware{"gfx1030", kRdna2Limits}, Hardware{"gfx1031", kRdna2Limits},
      Hardware{"gfx1032", kRdna2Limits}, Hardware{"gfx1033", kRdna2Limits}, Hardware{"gfx1034", kRdna2Limits},
      Hardware{"gfx1035", kRdna2Limits}, Hardware{"gfx1036", kRdna2Limits}, Hardware{"gfx1100", kRdna3Limits},
      Hardware{"gfx1101", kRdna3Limits}, Hardware{"gfx1102", kRdna3Limits}, Hardware{"gfx1103", kRdna3Limits},
      Hardware{"gfx1150", kRdna3Limits}, Hardware{"gfx1151", kRdna3Limits}, Hardware{"gfx1152", kRdna3Limits},
      Hardware{"gfx1153", kRdna3Limits}, Hardware{"gfx1200", kRdna3Limits}, Hardware{"gfx1201", kRdna3Limits},
  };
  unsigned bit = 0;
  for (const TraitRow& row : trait_rows()) {
    if (static_cast<unsigned>(row.trait) != bit) throw "every trait needs a row, in the order of the enum";
    size_t column = 0;
    for (const char mark : row.marks) {
      if (mark == 'X') chips.at(column).traits.at(bit) = true;
      column += mark == 'X' || mark == '.';
    }
    if (column != chips.size()) throw "every row needs a mark for each chip";
    ++bit;
  }
  return chips;
}

constexpr auto kSimulatedChips = make_chips();

}  // namespace

const Hardware& find_hardware(std::string_view name) {
  for (const Hardware& chip : kSimulatedChips) {
    if (chip.name == name) return chip;
  }
  throw Fault(std::string(name) + " is not simulated");
}

}  // namespace kiln::sim
