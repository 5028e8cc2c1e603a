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

constexpr uint64_t feature_set(std::initializer_list<Feature> features) {
  uint64_t set = 0;
  for (Feature feature : features) set |= uint64_t{1} << static_cast<unsigned>(feature);
  return set;
}

// What a column of opcodes.inc may hold.
constexpr uint16_t no = OpcodeEncoding::kAbsent;
constexpr OpcodeEncoding as(Format format, uint16_t number) { return {format, number}; }
constexpr OpcodeEncoding as(Format, OpcodeEncoding moved) { return moved; }

constexpr OpcodeEncoding kVegaEncodings[] = {
#define KILN_OPCODE(name, format, vega, rdna2, rdna3, ...) as(format, vega),
#include "isa/amd/encoding/opcodes.inc"
#undef KILN_OPCODE
};

constexpr OpcodeEncoding kRdna2Encodings[] = {
#define KILN_OPCODE(name, format, vega, rdna2, rdna3, ...) as(format, rdna2),
#include "isa/amd/encoding/opcodes.inc"
#undef KILN_OPCODE
};

constexpr OpcodeEncoding kRdna3Encodings[] = {
#define KILN_OPCODE(name, format, vega, rdna2, rdna3, ...) as(format, rdna3),
#include "isa/amd/encoding/opcodes.inc"
#undef KILN_OPCODE
};

constexpr CounterUse kVegaCounters = {.vector_load = WaitCounter::Vm,
                                      .vector_store = WaitCounter::Vm,
                                      .lds = WaitCounter::Lgkm,
                                      .scalar_load = WaitCounter::Lgkm,
                                      .parameter_load = WaitCounter::Exp,
                                      .exports = WaitCounter::Exp};
constexpr CounterUse kRdnaCounters = {.vector_load = WaitCounter::Vm,
                                      .vector_store = WaitCounter::Vs,
                                      .lds = WaitCounter::Lgkm,
                                      .scalar_load = WaitCounter::Lgkm,
                                      .parameter_load = WaitCounter::Exp,
                                      .exports = WaitCounter::Exp};

// One estimate serves all three families so far.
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
                             Fmask, WaitStates, NegativeScratchOffsetErratum, ShiftedVertexInputsErratum,
                             PartialScalarLoadErratum, DualQuadErratum}),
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
    .encodings = kVegaEncodings,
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
    .encodings = kRdna2Encodings,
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
                             PermlaneAfterCmpxHazard,
                             NopEndsPermlaneHazard,
                             WideMultiplyOverlapErratum,
                             FewLaunchSgprsErratum,
                             ExportConflictErratum}),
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
    .encodings = kRdna3Encodings,
    .instruction_set = &kRdna3Instructions,
    .registers = reg::kRdna3Layout,
};

namespace {

// The chips of a family differ in their numbers of compute units and their caches, and in little that a Chip holds.
constexpr Chip sibling(Chip chip, std::string_view name, uint32_t elf_flags, uint64_t dropped_features = 0) {
  chip.name = name;
  chip.elf_flags = elf_flags;
  chip.features &= ~dropped_features;
  return chip;
}

constexpr Chip with(Feature feature, Chip chip) {
  chip.features |= feature_set({feature});
  return chip;
}

constexpr Chip with_vgprs_of(const Chip& other, Chip chip) {
  chip.wave32_vgprs = other.wave32_vgprs;
  chip.wave64_vgprs = other.wave64_vgprs;
  return chip;
}

constexpr uint64_t kMendedInRaven2 =
    feature_set({DualQuadErratum, ShiftedVertexInputsErratum, PartialScalarLoadErratum});

constexpr Chip kSiblings[] = {
    with(ReplaysClauses, sibling(kGfx900, "gfx902", 0x2d, feature_set({DualQuadErratum}))),
    with(ReplaysClauses, sibling(kGfx900, "gfx909", 0x31, kMendedInRaven2)),
    with(ReplaysClauses, sibling(kGfx900, "gfx90c", 0x32, kMendedInRaven2)),
    sibling(kGfx1030, "gfx1031", 0x37),
    with(CompressedImageLoadErratum, sibling(kGfx1030, "gfx1032", 0x38)),
    with(CompressedImageLoadErratum, sibling(kGfx1030, "gfx1033", 0x39)),
    sibling(kGfx1030, "gfx1034", 0x3e),
    with(CompressedImageLoadErratum, sibling(kGfx1030, "gfx1035", 0x3d)),
    sibling(kGfx1030, "gfx1036", 0x45),
    sibling(kGfx1100, "gfx1101", 0x46, feature_set({FewLaunchSgprsErratum})),
    with_vgprs_of(kGfx1030, sibling(kGfx1100, "gfx1102", 0x47)),
    with_vgprs_of(kGfx1030, sibling(kGfx1100, "gfx1103", 0x44, feature_set({FewLaunchSgprsErratum}))),
};

constexpr auto kChips = [] {
  std::array<const Chip*, 3 + std::size(kSiblings)> chips = {&kGfx900, &kGfx1030, &kGfx1100};
  for (size_t i = 0; i < std::size(kSiblings); ++i) chips[3 + i] = &kSiblings[i];
  return chips;
}();

constexpr bool has_counters_and_timings(const Chip* chip) {
  const auto is_filled = [](auto... entries) { return ((entries != decltype(entries){}) && ...); };
  const auto [vector_load, vector_store, lds, scalar_load, parameter_load, exports] = chip->counter_of;
  const auto [alu, scalar_memory, shared_memory, vector_memory, pipeline, slow, doubles] = chip->timings;
  return is_filled(vector_load, vector_store, lds, scalar_load, parameter_load, exports) &&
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
