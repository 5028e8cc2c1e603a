// Finding and reading a texel for each lane of a wave.
#pragma once

#include "sim/texture/descriptors.h"
#include "sim/texture/texture_unit.h"

namespace kiln::sim {

inline constexpr LaneValues kAllZero = {};

/// Within one level. The layer counts from the first that the descriptor views.
struct TexelPositions {
  const LaneValues *x = &kAllZero, *y = &kAllZero, *z = &kAllZero, *layer = &kAllZero, *sample = &kAllZero;
};

/// Sets the addresses of those lanes whose texel exists, and perhaps of others. Returns the former.
LaneMask locate_texels(const ImageView& view, uint32_t level, const TexelPositions& at, LaneMask lanes,
                       LaneAddresses& addresses);

/// Before any swizzle. A texel that does not exist is all 0, and so are the lanes outside the mask in each half of the
/// wave that has some within it.
void read_texels(const ImageView& view, uint32_t level, const TexelPositions& at, LaneMask lanes, TexelMemory& memory,
                 TexelRows& texels);

}  // namespace kiln::sim
