// The chip's texel and buffer element formats, and conversion between memory and what a shader sees.
#pragma once

#include <array>
#include <cstdint>

namespace kiln::sim {

/// The FORMAT field of a descriptor or of a typed buffer instruction. Names list channels from the lowest bit up.
/// The formats with six numeric kinds are numbered Unorm, Snorm, Uscaled, Sscaled, Uint, Sint.
// clang-format off
enum class DataFormat : uint16_t {
  Invalid = 0,
  X8Unorm = 1, X8Snorm, X8Uscaled, X8Sscaled, X8Uint, X8Sint,
  X16Unorm = 7, X16Snorm, X16Uscaled, X16Sscaled, X16Uint, X16Sint, X16Float,
  XY8Unorm = 14, XY8Snorm, XY8Uscaled, XY8Sscaled, XY8Uint, XY8Sint,
  X32Uint = 20, X32Sint, X32Float,
  XY16Unorm = 23, XY16Snorm, XY16Uscaled, XY16Sscaled, XY16Uint, XY16Sint, XY16Float,
  XY11Z10Float = 36,
  X10YZ11Float = 43,
  X2YZW10Unorm = 44, X2YZW10Snorm, X2YZW10Uscaled, X2YZW10Sscaled, X2YZW10Uint, X2YZW10Sint,
  XYZ10W2Unorm = 50, XYZ10W2Snorm, XYZ10W2Uscaled, XYZ10W2Sscaled, XYZ10W2Uint, XYZ10W2Sint,
  XYZW8Unorm = 56, XYZW8Snorm, XYZW8Uscaled, XYZW8Sscaled, XYZW8Uint, XYZW8Sint,
  XY32Uint = 62, XY32Sint, XY32Float,
  XYZW16Unorm = 65, XYZW16Snorm, XYZW16Uscaled, XYZW16Sscaled, XYZW16Uint, XYZW16Sint, XYZW16Float,
  XYZ32Uint = 72, XYZ32Sint, XYZ32Float,
  XYZW32Uint = 75, XYZW32Sint, XYZW32Float,
  X8Srgb = 128, XY8Srgb, XYZW8Srgb,
  XYZ9E5Float = 132, X5Y6Z5Unorm, XYZ5W1Unorm, X1YZW5Unorm, XYZW4Unorm, XY4Unorm,
  X32FloatClamp = 140,  // Depth whose compare reference is clamped to 0..1.
  X24Y8Unorm = 141, X24Y8Uint,
};
// clang-format on

enum class NumericKind : uint8_t { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float, Srgb, SharedExponent };

/// Four channels as a shader holds them: the bits of a float, or an integer for the Uint and Sint kinds.
using Texel = std::array<uint32_t, 4>;

/// A DST_SEL field.
enum class Select : uint8_t { Zero = 0, One = 1, X = 4, Y = 5, Z = 6, W = 7 };
using Swizzle = std::array<Select, 4>;
inline constexpr Swizzle kIdentitySwizzle = {Select::X, Select::Y, Select::Z, Select::W};

inline constexpr unsigned kMaxTexelBytes = 16;

struct FormatInfo {
  NumericKind kind = NumericKind::Unorm;
  uint8_t bytes = 0;
  uint8_t channels = 0;
  std::array<uint8_t, 4> bits = {};

  bool is_integer() const { return kind == NumericKind::Uint || kind == NumericKind::Sint; }
  /// The value 1 as a channel of this format.
  uint32_t one() const { return is_integer() ? 1 : 0x3f800000; }
};

/// Null for Invalid and for what the simulator lacks: block-compressed, video and FMASK formats.
const FormatInfo* find_format(DataFormat format);

/// One channel, from the low `bits` of `raw`, whose other bits are 0.
uint32_t decode_channel(NumericKind kind, unsigned bits, uint32_t raw);
/// Channels that the format lacks read as 0, 0, 0, 1.
Texel decode_texel(const FormatInfo& format, const uint8_t* memory);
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
