// The registers and descriptor fields that lie elsewhere, or are missing, on another family of chips than the one that
// registers.h and descriptors.h describe. Each default is that family's, RDNA2; a missing field has no bits.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "isa/object/descriptors.h"
#include "isa/object/pipeline.h"

namespace kiln::reg {

/// The addresses of a hardware stage's registers. PGM_HI follows PGM_LO, and RSRC2 follows RSRC1.
struct StageAddresses {
  uint32_t program = 0, rsrc1 = 0, user_data = 0;
  uint32_t user_address = 0;  // For s0 and s1 of a merged stage; 0 in the others.
  uint32_t scratch_size = kSpiTmpringSize;
};

/// A format has one number, or one for the sizes of its channels and one for how they are read.
struct FormatFields {
  DescriptorField data, number = {};
};

/// Formats that follow one another both in DataFormat and on the chip.
struct FormatRun {
  DataFormat first;
  uint8_t count;
  uint8_t data, number = 0;
};

struct BufferFields {
  FormatFields format = {buffer::kFormat};
  DescriptorField swizzle = buffer::kSwizzleEnable;  // 1 for elements of 4 bytes, and 3 for 16.
  DescriptorField resource_level = buffer::kResourceLevel;
  DescriptorField oob_select = buffer::kOobSelect;  // Without it, each instruction's idxen decides.
};

struct ImageFields {
  FormatFields format = {image::kFormat};
  DescriptorField width_low = image::kWidthLo, width_high = image::kWidthHi;
  DescriptorField min_lod_low = image::kMinLod, min_lod_high = {};
  DescriptorField resource_level = image::kResourceLevel;
  DescriptorField border_swizzle = image::kBcSwizzle;
  DescriptorField base_array = image::kBaseArray;
  DescriptorField array_pitch = image::kArrayPitch;
  DescriptorField max_mip = image::kMaxMip;
  DescriptorField pitch = {};  // In texels, less one.
};

struct ChipLayout {
  StageAddresses hull = {kSpiShaderPgmLoLs, kSpiShaderPgmRsrc1Hs, kSpiShaderUserDataHs0, kSpiShaderUserDataAddrLoHs};
  StageAddresses geometry = {kSpiShaderPgmLoEs, kSpiShaderPgmRsrc1Gs, kSpiShaderUserDataGs0,
                             kSpiShaderUserDataAddrLoGs};
  StageAddresses vertex = {kSpiShaderPgmLoVs, kSpiShaderPgmRsrc1Vs, kSpiShaderUserDataVs0};
  StageAddresses pixel = {kSpiShaderPgmLoPs, kSpiShaderPgmRsrc1Ps, kSpiShaderUserDataPs0};
  StageAddresses compute = {kComputePgmLo, kComputePgmRsrc1, kComputeUserData0, 0, kComputeTmpringSize};

  Field user_sgpr_msb = rsrc2_graphics::kUserSgprMsb;
  Field shared_vgprs = rsrc2_graphics::kSharedVgprCnt;
  Field hull_lds_size = rsrc2_hs::kLdsSize;
  Field no_parameters = vs_out_config::kNoPcExport;
  Field primitive_group_size = {};  // In GE_CNTL, where that has the group limits.
  Field break_at_instance_end = ge_cntl::kBreakWaveAtEoi;
  Field dynamic_hull = shader_stages_en::kDynamicHs;
  Field scratch_wave_size = tmpring_size::kWavesize;  // In units of Chip::scratch_allocation_step.
  uint32_t pixel_lds_unit = 512;
  uint32_t output_primitive_type = kVgtGsOutPrimType;
  uint32_t group_limits = kVgtGsOnchipCntl;  // The register with the next two fields.
  Field group_vertices = gs_onchip_cntl::kEsVertsPerSubgrp, group_primitives = gs_onchip_cntl::kGsPrimsPerSubgrp;
  /// Which of a vertex shader's launch VGPRs holds the instance, before a hull shader and elsewhere.
  uint8_t hull_instance_component = 3, instance_component = 3;

  BufferFields buffer;
  ImageFields image;
  FormatFields typed_format = {{0, {0, 7}}};  // Of a typed buffer instruction, as a descriptor of one word.
  std::span<const FormatRun> formats;         // Empty if DataFormat has the chip's numbers.

  const StageAddresses& stage(object::HardwareStage which) const;

  /// Both take DataFormat::Invalid for a format that the chip lacks.
  DataFormat format(const FormatFields& fields, std::span<const uint32_t> words) const;
  void set_format(const FormatFields& fields, std::span<uint32_t> words, DataFormat format) const;

  /// Of `records` elements, or of that many bytes if the stride is 0.
  BufferDescriptor buffer_descriptor(uint64_t address, uint32_t stride, uint64_t records) const;
};

extern const ChipLayout kVegaLayout, kRdna2Layout, kRdna3Layout;

/// For the name of a chip, such as "gfx1030".
const ChipLayout& layout_for(std::string_view chip);

}  // namespace kiln::reg
