// The conversions of format.h, for a texel in each lane of a wave. Lanes outside the mask hold nothing of use
// afterwards.
#pragma once

#include "sim/format/format.h"
#include "sim/lanes.h"

namespace kiln::sim {

/// By channel; or, for texels as they lie in memory, by dword.
using TexelRows = std::array<LaneValues, 4>;

inline Texel texel_of(const TexelRows& rows, size_t lane) {
  return {rows[0][lane], rows[1][lane], rows[2][lane], rows[3][lane]};
}
inline void set_texel(TexelRows& rows, size_t lane, const Texel& texel) {
  for (size_t i = 0; i < texel.size(); ++i) rows[i][lane] = texel[i];
}

/// The channel that lies `shift` bits into each word.
void decode_channels(NumericKind kind, unsigned bits, unsigned shift, const LaneValues& words, LaneMask lanes,
                     LaneValues& channels);
void decode_texels(const FormatInfo& format, const TexelRows& words, LaneMask lanes, TexelRows& texels);
void encode_texels(const FormatInfo& format, const TexelRows& texels, LaneMask lanes, TexelRows& words);

TexelRows apply_swizzles(const FormatInfo& format, const Swizzle& swizzle, const TexelRows& stored);
TexelRows undo_swizzles(const Swizzle& swizzle, const TexelRows& values);

}  // namespace kiln::sim
