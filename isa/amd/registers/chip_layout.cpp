// Each family's registers, descriptors and formats. A name from registers.h or descriptors.h is RDNA2's place.
#include "isa/amd/registers/chip_layout.h"

#include <utility>

namespace kiln::reg {
namespace {

using enum DataFormat;

// Vega's numbers for how channels are read. Float follows Sint in DataFormat, but not here.
constexpr uint8_t kUint = 4, kFloat = 7, kSrgb = 9;

constexpr FormatRun kVegaFormats[] = {{F8Unorm, 6, 1},
                                      {F16Unorm, 6, 2},
                                      {F16Float, 1, 2, kFloat},
                                      {F8_8Unorm, 6, 3},
                                      {F32Uint, 2, 4, kUint},
                                      {F32Float, 1, 4, kFloat},
                                      {F16_16Unorm, 6, 5},
                                      {F16_16Float, 1, 5, kFloat},
                                      {F10_11_11Float, 1, 6, kFloat},
                                      {F11_11_10Float, 1, 7, kFloat},
                                      {F10_10_10_2Unorm, 6, 8},
                                      {F2_10_10_10Unorm, 6, 9},
                                      {F8_8_8_8Unorm, 6, 10},
                                      {F32_32Uint, 2, 11, kUint},
                                      {F32_32Float, 1, 11, kFloat},
                                      {F16_16_16_16Unorm, 6, 12},
                                      {F16_16_16_16Float, 1, 12, kFloat},
                                      {F32_32_32Uint, 2, 13, kUint},
                                      {F32_32_32Float, 1, 13, kFloat},
                                      {F32_32_32_32Uint, 2, 14, kUint},
                                      {F32_32_32_32Float, 1, 14, kFloat},
                                      {F8Srgb, 1, 1, kSrgb},
                                      {F8_8Srgb, 1, 3, kSrgb},
                                      {F8_8_8_8Srgb, 1, 10, kSrgb},
                                      {F5_6_5Unorm, 1, 16},
                                      {F1_5_5_5Unorm, 1, 17},
                                      {F5_5_5_1Unorm, 1, 18},
                                      {F4_4_4_4Unorm, 1, 19},
                                      {F8_24Unorm, 1, 20},
                                      {F8_24Uint, 1, 20, kUint},
                                      {F5_9_9_9Float, 1, 34, kFloat},
                                      {Bc1Unorm, 1, 35},
                                      {Bc1Srgb, 1, 35, kSrgb},
                                      {Bc2Unorm, 1, 36},
                                      {Bc2Srgb, 1, 36, kSrgb},
                                      {Bc3Unorm, 1, 37},
                                      {Bc3Srgb, 1, 37, kSrgb},
                                      {Bc4Unorm, 2, 38},
                                      {Bc5Unorm, 2, 39},
                                      {Bc6Ufloat, 2, 40},
                                      {Bc7Unorm, 1, 41},
                                      {Bc7Srgb, 1, 41, kSrgb},
                                      {F4_4Unorm, 1, 57}};

constexpr FormatRun kRdna3Formats[] = {{F8Unorm, 29, 1},          {F10_11_11Float, 1, 30},  {F11_11_10Float, 1, 31},
                                       {F10_10_10_2Unorm, 2, 32}, {F10_10_10_2Uint, 2, 34}, {F2_10_10_10Unorm, 28, 36},
                                       {F8Srgb, 3, 64},           {F5_9_9_9Float, 6, 67},   {F32FloatClamp, 7, 75},
                                       {Bc1Unorm, 14, 109}};

constexpr std::span<const MovedField> kNoMoves;

// Of GE_CNTL from RDNA3 on: PRIM_GRP_SIZE and DIS_PG_SIZE_ADJUST_FOR_STRIP.
constexpr Field kPrimitiveGroupSize{21, 9}, kKeepGroupSizeOfStrips{31, 1};

constexpr Place kRdna4Implied[] = {{kVgtShaderStagesEn, shader_stages_en::kLsEn},
                                   {kVgtShaderStagesEn, shader_stages_en::kEsEn},
                                   {kVgtShaderStagesEn, shader_stages_en::kPrimgenEn},
                                   {kVgtShaderStagesEn, shader_stages_en::kMaxPrimgrpInWave},
                                   {kVgtShaderStagesEn, shader_stages_en::kPrimgenPassthruEn},
                                   {kVgtPrimitiveidEn, primitiveid_en::kPrimitiveidEn},
                                   {kVgtEsgsRingItemsize}};

/// Until RDNA4.
constexpr SamplerFields kFirstSamplerFields = {.min_lod = sampler::kMinLod,
                                               .max_lod = sampler::kMaxLod,
                                               .perf_mip_low = {1, {24, 4}},
                                               .perf_mip_high = {},
                                               .highest_lod = 15};

/// The values of both fields for the format at that place in a run.
std::pair<uint32_t, uint32_t> code_of(const FormatFields& fields, const FormatRun& run, uint32_t place) {
  const bool has_two = fields.number.bits.width != 0;
  return {run.data + (has_two ? 0 : place), run.number + (has_two ? place : 0)};
}

}  // namespace

// A family that leaves an entry out does not build.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wmissing-field-initializers"

constexpr ChipLayout kVegaLayout = {
    .hull = {0xb410, kSpiShaderPgmRsrc1Hs, kSpiShaderUserDataHs0, kSpiShaderUserDataAddrLoHs},
    .geometry = {0xb210, kSpiShaderPgmRsrc1Gs, 0xb330, kSpiShaderUserDataAddrLoGs},
    .vertex = {kSpiShaderPgmLoVs, kSpiShaderPgmRsrc1Vs, kSpiShaderUserDataVs0},
    .pixel = {kSpiShaderPgmLoPs, kSpiShaderPgmRsrc1Ps, kSpiShaderUserDataPs0},
    .compute = {kComputePgmLo, kComputePgmRsrc1, kComputeUserData0, 0, kComputeTmpringSize},
    .user_sgpr_msb = {28, 1},
    .shared_vgprs = {},
    .hull_lds_size = {16, 9},
    .no_parameters = {},
    .primitive_grouping = 0,
    .break_at_instance_end = ge_cntl::kBreakWaveAtEoi,
    .dynamic_hull = {},
    .scratch_wave_size = tmpring_size::kWavesize,
    .pixel_lds_unit = 512,
    .output_primitive_type = kVgtGsOutPrimType,
    .group_limits = kVgtGsOnchipCntl,
    .group_vertices = gs_onchip_cntl::kEsVertsPerSubgrp,
    .group_primitives = gs_onchip_cntl::kGsPrimsPerSubgrp,
    .hull_instance_component = 2,
    .instance_component = 1,
    .moves = kNoMoves,
    .implied = {},
    .buffer = {.format = {{3, {15, 4}}, {3, {12, 3}}},
               .swizzle = buffer::kSwizzleEnable,
               .resource_level = {},
               .oob_select = {},
               .stride_scale = {}},
    .image = {.format = {{1, {20, 6}}, {1, {26, 4}}},
              .width_low = {2, {0, 14}},
              .width_high = {},
              .height = image::kHeight,
              .depth = image::kDepth,
              .base_level = image::kBaseLevel,
              .last_level = image::kLastLevel,
              .min_lod_low = image::kMinLod,
              .min_lod_high = {},
              .resource_level = {},
              .border_swizzle = {4, {29, 3}},
              .base_array = {5, {0, 13}},
              .array_pitch = {5, {13, 4}},
              .max_mip = {5, {28, 4}},
              .pitch = {4, {13, 16}}},
    .sampler = kFirstSamplerFields,
    .typed_format = {{0, {0, 4}}, {0, {4, 3}}},
    .formats = kVegaFormats,
};

constexpr ChipLayout kRdna2Layout = {
    .hull = {kSpiShaderPgmLoLs, kSpiShaderPgmRsrc1Hs, kSpiShaderUserDataHs0, kSpiShaderUserDataAddrLoHs},
    .geometry = {kSpiShaderPgmLoEs, kSpiShaderPgmRsrc1Gs, kSpiShaderUserDataGs0, kSpiShaderUserDataAddrLoGs},
    .vertex = {kSpiShaderPgmLoVs, kSpiShaderPgmRsrc1Vs, kSpiShaderUserDataVs0},
    .pixel = {kSpiShaderPgmLoPs, kSpiShaderPgmRsrc1Ps, kSpiShaderUserDataPs0},
    .compute = {kComputePgmLo, kComputePgmRsrc1, kComputeUserData0, 0, kComputeTmpringSize},
    .user_sgpr_msb = rsrc2_graphics::kUserSgprMsb,
    .shared_vgprs = rsrc2_graphics::kSharedVgprCnt,
    .hull_lds_size = rsrc2_hs::kLdsSize,
    .no_parameters = vs_out_config::kNoPcExport,
    .primitive_grouping = 0,
    .break_at_instance_end = ge_cntl::kBreakWaveAtEoi,
    .dynamic_hull = shader_stages_en::kDynamicHs,
    .scratch_wave_size = tmpring_size::kWavesize,
    .pixel_lds_unit = 512,
    .output_primitive_type = kVgtGsOutPrimType,
    .group_limits = kVgtGsOnchipCntl,
    .group_vertices = gs_onchip_cntl::kEsVertsPerSubgrp,
    .group_primitives = gs_onchip_cntl::kGsPrimsPerSubgrp,
    .hull_instance_component = 3,
    .instance_component = 3,
    .moves = kNoMoves,
    .implied = {},
    .buffer = {.format = {buffer::kFormat},
               .swizzle = buffer::kSwizzleEnable,
               .resource_level = buffer::kResourceLevel,
               .oob_select = buffer::kOobSelect,
               .stride_scale = {}},
    .image = {.format = {image::kFormat},
              .width_low = image::kWidthLo,
              .width_high = image::kWidthHi,
              .height = image::kHeight,
              .depth = image::kDepth,
              .base_level = image::kBaseLevel,
              .last_level = image::kLastLevel,
              .min_lod_low = image::kMinLod,
              .min_lod_high = {},
              .resource_level = image::kResourceLevel,
              .border_swizzle = image::kBcSwizzle,
              .base_array = image::kBaseArray,
              .array_pitch = image::kArrayPitch,
              .max_mip = image::kMaxMip,
              .pitch = {}},
    .sampler = kFirstSamplerFields,
    .typed_format = {{0, {0, 7}}},
    .formats = {},
};

// The merged stages take s0 and s1 from the program address that their second half no longer needs.
constexpr ChipLayout kRdna3Layout = {
    .hull = {kSpiShaderPgmLoLs, kSpiShaderPgmRsrc1Hs, kSpiShaderUserDataHs0, 0xb420},
    .geometry = {kSpiShaderPgmLoEs, kSpiShaderPgmRsrc1Gs, kSpiShaderUserDataGs0, 0xb220},
    .vertex = {},
    .pixel = {kSpiShaderPgmLoPs, kSpiShaderPgmRsrc1Ps, kSpiShaderUserDataPs0},
    .compute = {kComputePgmLo, kComputePgmRsrc1, kComputeUserData0, 0, kComputeTmpringSize},
    .user_sgpr_msb = rsrc2_graphics::kUserSgprMsb,
    .shared_vgprs = rsrc2_graphics::kSharedVgprCnt,
    .hull_lds_size = rsrc2_hs::kLdsSize,
    .no_parameters = vs_out_config::kNoPcExport,
    .primitive_grouping = kPrimitiveGroupSize(252),
    .break_at_instance_end = {20, 1},  // BREAK_PRIMGRP_AT_EOI.
    .dynamic_hull = shader_stages_en::kDynamicHs,
    .scratch_wave_size = {12, 15},
    .pixel_lds_unit = 1024,
    .output_primitive_type = kVgtGsOutPrimTypeUconfig,
    .group_limits = kGeCntl,
    .group_vertices = ge_cntl::kVertGrpSize,
    .group_primitives = ge_cntl::kPrimGrpSize,
    .hull_instance_component = 3,
    .instance_component = 3,
    .moves = kNoMoves,
    .implied = {},
    .buffer = {.format = {{3, {12, 6}}},
               .swizzle = {1, {30, 2}},
               .resource_level = {},
               .oob_select = buffer::kOobSelect,
               .stride_scale = {}},
    .image = {.format = {{1, {20, 8}}},
              .width_low = image::kWidthLo,
              .width_high = image::kWidthHi,
              .height = image::kHeight,
              .depth = image::kDepth,
              .base_level = image::kBaseLevel,
              .last_level = image::kLastLevel,
              .min_lod_low = {5, {27, 5}},
              .min_lod_high = {6, {0, 7}},
              .resource_level = {},
              .border_swizzle = image::kBcSwizzle,
              .base_array = image::kBaseArray,
              .array_pitch = image::kArrayPitch,
              .max_mip = {1, {16, 4}},
              .pitch = {}},
    .sampler = kFirstSamplerFields,
    .typed_format = {{0, {0, 7}}},
    .formats = kRdna3Formats,
};

constexpr ChipLayout kRdna4Layout = {
    .hull = kRdna3Layout.hull,
    .geometry = kRdna3Layout.geometry,
    .vertex = {},
    .pixel = kRdna3Layout.pixel,
    .compute = kRdna3Layout.compute,
    .user_sgpr_msb = rsrc2_graphics::kUserSgprMsb,
    .shared_vgprs = rsrc2_graphics::kSharedVgprCnt,
    .hull_lds_size = rsrc2_hs::kLdsSize,
    .no_parameters = vs_out_config::kNoPcExport,
    .primitive_grouping = kPrimitiveGroupSize(256) | kKeepGroupSizeOfStrips(1),
    .break_at_instance_end = kRdna3Layout.break_at_instance_end,
    .dynamic_hull = {},
    .scratch_wave_size = {12, 18},
    .pixel_lds_unit = 1024,
    .output_primitive_type = kVgtGsOutPrimTypeUconfig,
    .group_limits = kGeCntl,
    .group_vertices = ge_cntl::kVertGrpSize,
    .group_primitives = ge_cntl::kPrimGrpSize,
    .hull_instance_component = 1,
    .instance_component = 1,
    .moves = kRdna4Moves,
    .implied = kRdna4Implied,
    .buffer = {.format = kRdna3Layout.buffer.format,
               .swizzle = kRdna3Layout.buffer.swizzle,
               .resource_level = {},
               .oob_select = buffer::kOobSelect,
               .stride_scale = {3, {18, 2}}},
    .image = {.format = {{1, {17, 8}}},
              .width_low = image::kWidthLo,
              .width_high = {2, {0, 14}},
              .height = {2, {14, 16}},
              .depth = {4, {0, 14}},
              .base_level = {1, {25, 5}},
              .last_level = {3, {15, 5}},
              .min_lod_low = {5, {26, 6}},
              .min_lod_high = {6, {0, 7}},
              .resource_level = {},
              .border_swizzle = image::kBcSwizzle,
              .base_array = {4, {16, 14}},
              .array_pitch = {5, {4, 1}},  // UAV3D.
              .max_mip = {1, {12, 5}},
              .pitch = {}},
    .sampler = {.min_lod = {1, {0, 13}},
                .max_lod = {1, {13, 13}},
                .perf_mip_low = {2, {30, 2}},
                .perf_mip_high = {3, {0, 2}},
                .highest_lod = 17},
    .typed_format = {{0, {0, 7}}},
    .formats = kRdna3Formats,
};

#pragma GCC diagnostic pop

const StageAddresses& ChipLayout::stage(object::HardwareStage which) const {
  return *std::array{&hull, &geometry, &vertex, &pixel, &compute}[static_cast<size_t>(which)];
}

DataFormat ChipLayout::format(const FormatFields& fields, std::span<const uint32_t> words) const {
  const std::pair code = {fields.data.get(words), fields.number.get(words)};
  if (formats.empty()) return static_cast<DataFormat>(code.first);
  for (const FormatRun& run : formats) {
    const uint32_t place = code.first - run.data + code.second - run.number;
    if (place < run.count && code_of(fields, run, place) == code)
      return static_cast<DataFormat>(static_cast<uint32_t>(run.first) + place);
  }
  return Invalid;
}

void ChipLayout::set_format(const FormatFields& fields, std::span<uint32_t> words, DataFormat format) const {
  std::pair<uint32_t, uint32_t> code = {formats.empty() ? static_cast<uint32_t>(format) : 0, 0};
  for (const FormatRun& run : formats) {
    const uint32_t place = static_cast<uint32_t>(format) - static_cast<uint32_t>(run.first);
    if (place < run.count) code = code_of(fields, run, place);
  }
  if (code.first >> fields.data.bits.width || code.second >> fields.number.bits.width) code = {};
  fields.data.set(words, code.first);
  fields.number.set(words, code.second);
}

BufferDescriptor ChipLayout::buffer_descriptor(uint64_t address, uint32_t stride, uint64_t records) const {
  using namespace reg::buffer;
  BufferDescriptor words = {};
  kBaseAddress.set(words, address);
  kBaseAddressHi.set(words, address >> 32);
  kStride.set(words, stride);
  kNumRecords.set(words, records);
  for (uint32_t channel = 0; channel < 4; ++channel)
    dst_sel(channel).set(words, static_cast<uint32_t>(Select::X) + channel);
  set_format(buffer.format, words, F32Float);
  buffer.resource_level.set(words, 1);
  buffer.oob_select.set(words, stride != 0 ? OobSelect::Structured : OobSelect::Raw);
  return words;
}

}  // namespace kiln::reg
