// The registers and descriptor fields whose place depends on the family of chips. A field that a family lacks has no
// bits. No member has a default, so that a new family cannot inherit another's places unnoticed.
#pragma once

#include <array>
#include <span>

#include "isa/amd/registers/descriptors.h"
#include "isa/amd/registers/moved_registers.h"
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
  FormatFields format;
  DescriptorField swizzle;  // 1 for elements of 4 bytes, and 3 for 16.
  DescriptorField resource_level;
  DescriptorField oob_select;  // Without it, each instruction's idxen decides.
  DescriptorField stride_scale;
};

struct ImageFields {
  FormatFields format;
  DescriptorField width_low, width_high;
  DescriptorField height, depth;
  DescriptorField base_level, last_level;
  DescriptorField min_lod_low, min_lod_high;
  DescriptorField resource_level;
  DescriptorField border_swizzle;
  DescriptorField base_array;
  DescriptorField array_pitch;
  DescriptorField max_mip;
  DescriptorField pitch;  // In texels, less one.
};

struct SamplerFields {
  DescriptorField min_lod, max_lod;
  DescriptorField perf_mip_low, perf_mip_high;
  uint8_t highest_lod;
};

struct ChipLayout {
  StageAddresses hull;
  StageAddresses geometry;
  StageAddresses vertex;
  StageAddresses pixel;
  StageAddresses compute;

  Field user_sgpr_msb;
  Field shared_vgprs;
  Field hull_lds_size;
  Field no_parameters;
  uint32_t primitive_grouping;  // The bits of GE_CNTL that say how a draw is dealt out to the shader engines.
  Field break_at_instance_end;
  Field dynamic_hull;
  Field scratch_wave_size;  // In units of Chip::scratch_allocation_step.
  uint32_t pixel_lds_unit;
  uint32_t output_primitive_type;
  uint32_t group_limits;  // The register with the next two fields.
  Field group_vertices, group_primitives;
  /// Which of a vertex shader's launch VGPRs holds the instance, before a hull shader and elsewhere.
  uint8_t hull_instance_component, instance_component;
  /// The addresses above and those of registers.h only name a register. This says where the chip has it, if elsewhere.
  const std::span<const MovedField>& moves;
  /// Fields, by those names, that the chip works out for itself. It has no bits for them.
  std::span<const Place> implied;

  BufferFields buffer;
  ImageFields image;
  SamplerFields sampler;
  FormatFields typed_format;           // Of a typed buffer instruction, as a descriptor of one word.
  std::span<const FormatRun> formats;  // Empty if DataFormat has the chip's numbers.

  const StageAddresses& stage(object::HardwareStage which) const;

  /// Both take DataFormat::Invalid for a format that the chip lacks.
  DataFormat format(const FormatFields& fields, std::span<const uint32_t> words) const;
  void set_format(const FormatFields& fields, std::span<uint32_t> words, DataFormat format) const;

  /// Of `records` elements, or of that many bytes if the stride is 0.
  BufferDescriptor buffer_descriptor(uint64_t address, uint32_t stride, uint64_t records) const;
};

/// A chip names its own in enc::Chip::registers.
extern const ChipLayout kVegaLayout, kRdna2Layout, kRdna3Layout, kRdna4Layout;

}  // namespace kiln::reg
