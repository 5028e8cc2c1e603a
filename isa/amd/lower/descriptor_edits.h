// The changes that some accesses need in a copy of their descriptor. docs/internals/errata.md says why.
#pragma once

#include <array>
#include <cstdint>

#include "isa/amd/registers/chip_layout.h"

namespace kiln::amd {

namespace edit {
enum : uint8_t {
  kRoundCoordinates = 1 << 0,  // Of a sampler, which then does not truncate them.
  kKeepLevel = 1 << 1,         // Of a sampler, which then adds no bias to a level and does not clamp it.
  kNoWriteCompression = 1 << 2,
};
}

struct FieldEdit {
  uint8_t edit;  // The one that it is a part of.
  reg::DescriptorField field;
  bool fills;  // With ones, and otherwise with zeros.
};

inline auto field_edits(const reg::ChipLayout& layout) {
  return std::to_array<FieldEdit>({
      {edit::kRoundCoordinates, reg::sampler::kTruncCoord, false},
      {edit::kKeepLevel, layout.sampler.min_lod, false},
      {edit::kKeepLevel, layout.sampler.max_lod, true},
      {edit::kKeepLevel, reg::sampler::kLodBias, false},
      {edit::kNoWriteCompression, reg::image::kWriteCompressEnable, false},
  });
}

}  // namespace kiln::amd
