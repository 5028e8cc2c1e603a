// FMASK: before RDNA3, a sample of a colour attachment need not lie in the place of its own number. A second image
// says, for each pixel, where each sample is. A shader loads that first, and then the place that it names.
#pragma once

#include <cstdint>

#include "isa/amd/registers/chip_layout.h"

namespace kiln::sim {

/// One texel of an FMASK as a shader sees it: four bits for each sample. The simulator also stores it so, whatever
/// size the descriptor's format names.
struct SampleMap {
  uint32_t nibbles = 0x76543210;

  uint32_t place_of(uint32_t sample) const { return nibbles >> 4 * sample & 7; }
  bool operator==(const SampleMap&) const = default;
};

/// The format of an FMASK with a place for each of 2, 4 or 8 samples.
void set_fmask_format(const reg::FormatFields& fields, reg::ImageDescriptor& words, uint32_t samples);
bool has_fmask_format(const reg::FormatFields& fields, const reg::ImageDescriptor& words);

}  // namespace kiln::sim
