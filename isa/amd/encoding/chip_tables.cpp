// The chips that we know.
#include <algorithm>
#include <initializer_list>

#include "isa/amd/encoding/chip.h"
#include "isa/amd/encoding/instruction_set.h"
#include "isa/amd/registers/chip_layout.h"

namespace kiln::enc {
namespace {

using enum Feature;
using enum Format;

using Features = std::initializer_list<Feature>;

constexpr FeatureSet feature_set(Features added, FeatureSet set = {}, Features dropped = {}) {
  for (const Feature feature : added) set[static_cast<size_t>(feature)] = true;
  for (const Feature feature : dropped) set[static_cast<size_t>(feature)] = false;
  return set;
}

// What a column of opcodes.inc may hold.
constexpr uint16_t no = OpcodeEncoding::kAbsent;
constexpr OpcodeEncoding as(Format format, uint16_t number) { return {format, number}; }
constexpr OpcodeEncoding as(Format, OpcodeEncoding moved) { return moved; }

enum class Column : uint8_t { Vega, Rdna2, Rdna3, Rdna35, Rdna4 };

constexpr std::array<OpcodeEncoding, kOpcodeCount> list_encodings(Column column) {
  const auto refresh = [=](uint16_t number) { return column == Column::Rdna35 ? number : no; };
  const OpcodeEncoding rows[][5] = {
#define KILN_OPCODE(name, format, vega, rdna2, rdna3, rdna4, ...) \
  {as(format, vega), as(format, rdna2), as(format, rdna3), as(format, rdna3), as(format, rdna4)},
#include "isa/amd/encoding/opcodes.inc"
#undef KILN_OPCODE
  };
  std::array<OpcodeEncoding, kOpcodeCount> encodings{};
  for (size_t i = 0; i < kOpcodeCount; ++i) encodings[i] = rows[i][static_cast<size_t>(column)];
  return encodings;
}

template <Column kColumn>
constexpr auto kEncodings = list_encodings(kColumn);

constexpr CounterUse kVegaCounters = {.vector_load = WaitCounter::Vm,
                                      .vector_store = WaitCounter::Vm,
                                      .lds = WaitCounter::Lgkm,
                                      .scalar_load = WaitCounter::Lgkm,
                                      .parameter_load = WaitCounter::Exp,
                                      .exports = WaitCounter::Exp,
                                      .sample = WaitCounter::Vm};
constexpr CounterUse kRdnaCounters = {.vector_load = WaitCounter::Vm,
                                      .vector_store = WaitCounter::Vs,
                                      .lds = WaitCounter::Lgkm,
                                      .scalar_load = WaitCounter::Lgkm,
                                      .parameter_load = WaitCounter::Exp,
                                      .exports = WaitCounter::Exp,
                                      .sample = WaitCounter::Vm};
constexpr CounterUse kSplitCounters = {.vector_load = WaitCounter::Vm,
                                       .vector_store = WaitCounter::Vs,
                                       .lds = WaitCounter::Lgkm,
                                       .scalar_load = WaitCounter::Km,
                                       .parameter_load = WaitCounter::Exp,
                                       .exports = WaitCounter::Exp,
                                       .sample = WaitCounter::Sample};

// One estimate serves all families so far.
constexpr Timings kCommonTimings = {.scalar_alu = 2,
                                    .scalar_load = 30,
                                    .lds = 40,
                                    .vector_memory = 320,
                                    .vector_pipeline = 4,
                                    .slow_issue = 4,
                                    .double_issue = 16};

}  // namespace

constexpr Chip kGfx900 = {
    .name = "gfx900",
    .elf_flags = 0x2c,
    .features = feature_set({ZeroFlagSources, Sdwa, DppAcrossRows, HalfResultsFillDword, CmpxWritesDestination,
                             PermuteSpansWave, OrderedComputeUnit, FlatScratchSgprs, LegacyVertexStages, ExportFlags,
                             Fmask, ConstantBufferOffsets, WaitStates, NegativeScratchOffsetErratum,
                             ShiftedVertexInputsErratum, PartialScalarLoadErratum, DualQuadErratum}),
    .max_sgprs = 102,
    .max_vgprs = 256,
    .wave64_vgprs = {.registers = 256, .allocation_step = 4, .encoding_step = 4},
    .sgprs = {.registers = 800, .allocation_step = 16, .encoding_step = 8},
    .max_waves_per_simd = 10,
    .simds_per_compute_unit = 4,
    .max_workgroups_per_compute_unit = 16,
    .max_workgroup_size = 1024,
    .max_compute_user_sgprs = 16,
    .max_graphics_user_sgprs = 32,
    .lds_bytes = 65536,
    .lds_encoding_step = 512,
    .lds_allocation_step = 512,
    .lds_bytes_per_pixel_input = 48,
    .scratch_allocation_step = 1024,
    .constant_bus_limit = 1,
    .max_scattered_addresses = 1,
    .max_clause_length = 0,
    .counters = {.vm = 63, .exp = 7, .lgkm = 15, .vs = 0},
    .counter_of = kVegaCounters,
    .timings = kCommonTimings,
    .smem_offsets = {-(1 << 20), (1 << 20) - 1},
    .buffer_offsets = {0, 4095},
    .global_offsets = {-4096, 4095},
    .lds_offsets = {0, 65535},
    .code_alignment = 256,
    .code_padding = 256,
    .prefetch_bytes = 0,
    .encodings = kEncodings<Column::Vega>,
    .instruction_set = &kVegaInstructions,
    .registers = reg::kVegaLayout,
};

constexpr Chip kGfx1030 = {
    .name = "gfx1030",
    .elf_flags = 0x36,
    .features = feature_set({Wave32,
                             NullRegister,
                             Vop3Literal,
                             ZeroFlagSources,
                             Sdwa,
                             Dpp8,
                             SharedVgprs,
                             WorkgroupProcessors,
                             OrderedComputeUnit,
                             StoreCounter,
                             OptionalLoadOrder,
                             DlcBypassesL1,
                             ImageDimensions,
                             ScratchBaseBySetreg,
                             Fmask,
                             ConstantBufferOffsets,
                             WaveIndexInGroupInfo,
                             Ngg,
                             LegacyVertexStages,
                             ExportFlags,
                             OptionalPixelExport,
                             PackedRedAlphaExport,
                             PermlaneAfterCmpxHazard,
                             DenormModeAfterFloatAtomicHazard,
                             LongImageAfterExecHazard,
                             SplitInvocationsErratum}),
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
    .counter_of = kRdnaCounters,
    .timings = kCommonTimings,
    .smem_offsets = {-(1 << 20), (1 << 20) - 1},
    .buffer_offsets = {0, 4095},
    .global_offsets = {-2048, 2047},
    .lds_offsets = {0, 65535},
    .code_alignment = 256,
    .code_padding = 256,
    .prefetch_bytes = 192,
    .encodings = kEncodings<Column::Rdna2>,
    .instruction_set = &kRdna2Instructions,
    .registers = reg::kRdna2Layout,
};

constexpr Chip kGfx1100 = {
    .name = "gfx1100",
    .elf_flags = 0x41,
    .features = feature_set({Wave32,
                             NullRegister,
                             Vop3Literal,
                             Dpp8,
                             Vop3Dpp,
                             HalfRegisters,
                             DualIssue,
                             SharedVgprs,
                             WorkgroupProcessors,
                             StoreCounter,
                             LoadsHoldInactiveLanes,
                             CoherentStores,
                             OptionalLoadOrder,
                             ImageDimensions,
                             ScratchBaseAtLaunch,
                             TwoScratchAddresses,
                             ConstantBufferOffsets,
                             Ngg,
                             PassthroughWithoutMessage,
                             AttributeRing,
                             TessFactorMessage,
                             HullWaveIndex,
                             WaveIndexInGroupInfo,
                             PackedLocalIds,
                             OptionalPixelExport,
                             PackedRedAlphaExport,
                             AlphaInDepthExport,
                             DualSourceTargets,
                             VgprDeallocation,
                             DependencyHazards,
                             TranscendentalUseHazard,
                             PermlaneAfterCmpxHazard,
                             NopEndsPermlaneHazard,
                             WideMultiplyOverlapErratum,
                             FewLaunchSgprsErratum,
                             ExportConflictErratum,
                             AttributeRingWaitErratum}),
    .max_sgprs = 106,
    .max_vgprs = 256,
    .wave32_vgprs = {.registers = 1536, .allocation_step = 24, .encoding_step = 8},
    .wave64_vgprs = {.registers = 768, .allocation_step = 12, .encoding_step = 4},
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
    .scratch_allocation_step = 256,
    .constant_bus_limit = 2,
    .max_scattered_addresses = 5,
    .max_clause_length = 32,
    .counters = {.vm = 63, .exp = 7, .lgkm = 63, .vs = 63},
    .counter_of = kRdnaCounters,
    .timings = kCommonTimings,
    .smem_offsets = {-(1 << 20), (1 << 20) - 1},
    .buffer_offsets = {0, 4095},
    .global_offsets = {-4096, 4095},
    .lds_offsets = {0, 65535},
    .code_alignment = 256,
    .code_padding = 256,
    .prefetch_bytes = 192,
    .encodings = kEncodings<Column::Rdna3>,
    .instruction_set = &kRdna3Instructions,
    .registers = reg::kRdna3Layout,
};

// RDNA3.5 is RDNA3 with scalar floats and other errata.
constexpr Chip kGfx1151 = [] {
  Chip chip = kGfx1100;
  chip.name = "gfx1151";
  chip.elf_flags = 0x4a;
  chip.features =
      feature_set({ScalarSourceWithDpp, PointSamplesAsLoads, ExportPriorityErratum}, chip.features,
                  {TranscendentalUseHazard, WideMultiplyOverlapErratum, FewLaunchSgprsErratum, ExportConflictErratum});
  chip.encodings = kEncodings<Column::Rdna35>;
  return chip;
}();

constexpr Chip kGfx1201 = {
    .name = "gfx1201",
    .elf_flags = 0x4e,
    .features =
        feature_set({ScalarSourceWithDpp, DualSharesPorts, FixedFloatModes, PermuteSpansWave, CacheScopes, WideClock,
                     UnsignedProgramCounter, PackedPrimitives, UnorderedLoadResults, GroupIdsInTrapRegisters,
                     ScalarReadHazard, DualOverwriteHazard},
                    kGfx1100.features,
                    {SharedVgprs, OptionalLoadOrder, CoherentStores, ConstantBufferOffsets, WaveIndexInGroupInfo,
                     DependencyHazards, TranscendentalUseHazard, WideMultiplyOverlapErratum, FewLaunchSgprsErratum,
                     ExportConflictErratum, AttributeRingWaitErratum}),
    .max_sgprs = 106,
    .max_vgprs = 256,
    .wave32_vgprs = kGfx1100.wave32_vgprs,
    .wave64_vgprs = kGfx1100.wave64_vgprs,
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
    .scratch_allocation_step = 256,
    .constant_bus_limit = 2,
    .max_scattered_addresses = 4,
    .max_clause_length = 32,
    .counters = {.vm = 63, .exp = 7, .lgkm = 63, .vs = 63, .sample = 63, .km = 31},
    .counter_of = kSplitCounters,
    .timings = kCommonTimings,
    .smem_offsets = {-(1 << 23), (1 << 23) - 1},
    .buffer_offsets = {0, (1 << 23) - 1},
    .global_offsets = {-(1 << 23), (1 << 23) - 1},
    .lds_offsets = {0, 65535},
    .code_alignment = 256,
    .code_padding = 256,
    .prefetch_bytes = 192,
    .encodings = kEncodings<Column::Rdna4>,
    .instruction_set = &kRdna4Instructions,
    .registers = reg::kRdna4Layout,
};

namespace {

// The chips of a family differ in their numbers of compute units and their caches, and in little that a Chip holds.
constexpr Chip sibling(Chip chip, std::string_view name, uint32_t elf_flags, Features dropped = {}) {
  chip.name = name;
  chip.elf_flags = elf_flags;
  chip.features = feature_set({}, chip.features, dropped);
  return chip;
}

constexpr Chip with(Feature feature, Chip chip) {
  chip.features = feature_set({feature}, chip.features);
  return chip;
}

constexpr Chip with_vgprs_of(const Chip& other, Chip chip) {
  chip.wave32_vgprs = other.wave32_vgprs;
  chip.wave64_vgprs = other.wave64_vgprs;
  return chip;
}

constexpr Features kMendedInRaven2 = {DualQuadErratum, ShiftedVertexInputsErratum, PartialScalarLoadErratum};

constexpr Chip kSiblings[] = {
    with(ReplaysClauses, sibling(kGfx900, "gfx902", 0x2d, {DualQuadErratum})),
    with(ReplaysClauses, sibling(kGfx900, "gfx909", 0x31, kMendedInRaven2)),
    with(ReplaysClauses, sibling(kGfx900, "gfx90c", 0x32, kMendedInRaven2)),
    sibling(kGfx1030, "gfx1031", 0x37),
    with(CompressedImageLoadErratum, sibling(kGfx1030, "gfx1032", 0x38)),
    with(CompressedImageLoadErratum, sibling(kGfx1030, "gfx1033", 0x39)),
    sibling(kGfx1030, "gfx1034", 0x3e),
    with(CompressedImageLoadErratum, sibling(kGfx1030, "gfx1035", 0x3d)),
    sibling(kGfx1030, "gfx1036", 0x45),
    sibling(kGfx1100, "gfx1101", 0x46, {FewLaunchSgprsErratum}),
    with_vgprs_of(kGfx1030, sibling(kGfx1100, "gfx1102", 0x47)),
    with_vgprs_of(kGfx1030, sibling(kGfx1100, "gfx1103", 0x44, {FewLaunchSgprsErratum})),
    with_vgprs_of(kGfx1030, sibling(kGfx1151, "gfx1150", 0x43)),
    with_vgprs_of(kGfx1030, sibling(kGfx1151, "gfx1152", 0x55)),
    with_vgprs_of(kGfx1030, sibling(kGfx1151, "gfx1153", 0x58, {PointSamplesAsLoads})),
    sibling(kGfx1201, "gfx1200", 0x48),
};

constexpr auto kChips = [] {
  std::array<const Chip*, kChipCount> chips = {&kGfx900, &kGfx1030, &kGfx1100, &kGfx1151, &kGfx1201};
  for (size_t i = 0; i < std::size(kSiblings); ++i) chips[kChipCount - std::size(kSiblings) + i] = &kSiblings[i];
  return chips;
}();

constexpr bool has_counters_and_timings(const Chip* chip) {
  const auto is_filled = [](auto... entries) { return ((entries != decltype(entries){}) && ...); };
  const auto [vector_load, vector_store, lds, scalar_load, parameter_load, exports, sample] = chip->counter_of;
  const auto [alu, scalar_memory, shared_memory, vector_memory, pipeline, slow, doubles] = chip->timings;
  return is_filled(vector_load, vector_store, lds, scalar_load, parameter_load, exports, sample) &&
         is_filled(alu, scalar_memory, shared_memory, vector_memory, pipeline, slow, doubles) &&
         chip->has(StoreCounter) == (vector_store != vector_load);
}
static_assert(std::all_of(kChips.begin(), kChips.end(), has_counters_and_timings));

}  // namespace

std::span<const Chip* const, kChipCount> all_chips() { return kChips; }

const Chip* find_chip(std::string_view name) {
  const auto* found = std::ranges::find(kChips, name, &Chip::name);
  return found == std::end(kChips) ? nullptr : *found;
}

const Chip* find_chip_by_elf_flags(uint32_t elf_flags) {
  const auto* found = std::ranges::find(kChips, elf_flags & 0xff, &Chip::elf_flags);
  return found == std::end(kChips) ? nullptr : *found;
}

}  // namespace kiln::enc
