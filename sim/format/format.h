// The chip's texel and buffer element formats, and conversion between memory and what a shader sees.
#pragma once

#include <array>
#include <cstdint>

#include "isa/amd/registers/descriptors.h"

namespace kiln::sim {

using reg::DataFormat;
using reg::Select;

enum class NumericKind : uint8_t { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float, Srgb, SharedExponent };

/// Four channels as a shader holds them: the bits of a float, or an integer for the Uint and Sint kinds.
using Texel = std::array<uint32_t, 4>;

using Swizzle = std::array<Select, 4>;
inline constexpr Swizzle kIdentitySwizzle = {Select::X, Select::Y, Select::Z, Select::W};

inline constexpr unsigned kMaxTexelBytes = 16;

enum class Compression : uint8_t { None, Bc1, Bc2, Bc3, Bc4, Bc5, Bc6Unsigned, Bc6Signed, Bc7 };
inline constexpr unsigned kBlockTexels = 16;

struct FormatInfo {
  NumericKind kind = NumericKind::Unorm;
  uint8_t bytes = 0;  // Of a texel, or of a compressed block.
  uint8_t channels = 0;
  std::array<uint8_t, 4> bits = {};
  Compression compression = Compression::None;

  /// A block is 1 << this many texels wide and high.
  uint32_t block_shift() const { return compression == Compression::None ? 0 : 2; }
  bool is_integer() const { return kind == NumericKind::Uint || kind == NumericKind::Sint; }
  /// The value 1 as a channel of this format.
  uint32_t one() const { return is_integer() ? 1 : 0x3f800000; }
};

/// Null for Invalid and for what the simulator lacks: video and FMASK formats.
const FormatInfo* find_format(DataFormat format);

/// One channel, from the low `bits` of `raw`, whose other bits are 0.
uint32_t decode_channel(NumericKind kind, unsigned bits, uint32_t raw);
/// Channels that the format lacks read as 0, 0, 0, 1.
Texel decode_texel(const FormatInfo& format, const uint8_t* memory);
/// The texel at (x, y) of an image in any format, from the block that holds it. The other functions take no
/// compressed format.
Texel decode_block(const FormatInfo& format, const uint8_t* block, uint32_t x, uint32_t y);
/// Rounds to nearest and clamps to the format's range, integers too.
void encode_texel(const FormatInfo& format, const Texel& texel, uint8_t* memory);

/// Memory order to shader order, as a load applies DST_SEL.
Texel apply_swizzle(const FormatInfo& format, const Swizzle& swizzle, const Texel& stored);
/// Shader order to memory order, as a store applies DST_SEL. A channel that nothing selects becomes 0.
Texel undo_swizzle(const Swizzle& swizzle, const Texel& value);

/// The channels of a typed buffer instruction, which has no DST_SEL: X000, XY00, XYZ0 or XYZW.
Swizzle typed_buffer_swizzle(const FormatInfo& format);

/// A channel as a D16 instruction returns it, and the reverse for a D16 store.
uint16_t narrow_channel(const FormatInfo& format, uint32_t channel);
uint32_t widen_channel(const FormatInfo& format, uint16_t channel);

}  // namespace kiln::sim
