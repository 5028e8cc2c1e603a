// The fields of gfx10.3's buffer, image and sampler descriptors, and the numbers that go into them.
// chip_layout.h has what differs on other chips.
#pragma once

#include <array>
#include <cstdint>

#include "isa/amd/registers/registers.h"

namespace kiln::reg {

using BufferDescriptor = std::array<uint32_t, 4>;
using ImageDescriptor = std::array<uint32_t, 8>;
using SamplerDescriptor = std::array<uint32_t, 4>;

struct DescriptorField {
  uint8_t word;
  Field bits;
  template <class Words>
  constexpr uint32_t get(const Words& words) const {
    return bits.get(words[word]);
  }
  /// Whether the chip has this flag, and it is clear.
  template <class Words>
  constexpr bool lacks(const Words& words) const {
    return bits.width != 0 && get(words) == 0;
  }
  template <class Words, class Value>
  constexpr void set(Words& words, Value value) const {
    words[word] = (words[word] & ~bits.mask()) | bits(static_cast<uint32_t>(value));
  }
};

/// What a DST_SEL field routes to a channel.
enum class Select : uint8_t { Zero = 0, One = 1, X = 4, Y, Z, W };

/// DST_SEL_X to DST_SEL_W, which buffers and images keep in the same place.
constexpr DescriptorField dst_sel(uint32_t channel) { return {3, {static_cast<uint8_t>(3 * channel), 3}}; }

namespace buffer {
inline constexpr DescriptorField kBaseAddress{0, {0, 32}};
inline constexpr DescriptorField kBaseAddressHi{1, {0, 16}};
inline constexpr DescriptorField kStride{1, {16, 14}};
inline constexpr DescriptorField kSwizzleEnable{1, {31, 1}};
inline constexpr DescriptorField kNumRecords{2, {0, 32}};
inline constexpr DescriptorField kFormat{3, {12, 7}};
inline constexpr DescriptorField kIndexStride{3, {21, 2}};
inline constexpr DescriptorField kAddTidEnable{3, {23, 1}};
inline constexpr DescriptorField kResourceLevel{3, {24, 1}};
inline constexpr DescriptorField kOobSelect{3, {28, 2}};
inline constexpr DescriptorField kType{3, {30, 2}};
enum class OobSelect : uint8_t { StructuredWithOffset, Structured, Disabled, Raw };
/// Word 3 of a plain run of bytes: XYZW, 32-bit float, RESOURCE_LEVEL 1, raw bounds.
inline constexpr uint32_t kRawWord3 = 0x31016fac;
}  // namespace buffer

namespace image {
inline constexpr DescriptorField kBaseAddress{0, {0, 32}};
inline constexpr DescriptorField kBaseAddressHi{1, {0, 8}};
inline constexpr DescriptorField kMinLod{1, {8, 12}};
inline constexpr DescriptorField kFormat{1, {20, 9}};
inline constexpr DescriptorField kWidthLo{1, {30, 2}};
inline constexpr DescriptorField kWidthHi{2, {0, 12}};
inline constexpr DescriptorField kHeight{2, {14, 14}};
inline constexpr DescriptorField kResourceLevel{2, {31, 1}};
inline constexpr DescriptorField kBaseLevel{3, {12, 4}};
inline constexpr DescriptorField kLastLevel{3, {16, 4}};
inline constexpr DescriptorField kSwMode{3, {20, 5}};
inline constexpr DescriptorField kBcSwizzle{3, {25, 3}};
inline constexpr DescriptorField kType{3, {28, 4}};
inline constexpr DescriptorField kDepth{4, {0, 13}};
inline constexpr DescriptorField kBaseArray{4, {16, 13}};
inline constexpr DescriptorField kArrayPitch{5, {0, 4}};
inline constexpr DescriptorField kMaxMip{5, {4, 4}};
inline constexpr DescriptorField kPerfMod{5, {20, 3}};
inline constexpr DescriptorField kWriteCompressEnable{6, {20, 1}};
inline constexpr DescriptorField kCompressionEn{6, {21, 1}};
enum class Type : uint8_t { D1 = 8, D2, D3, Cube, D1Array, D2Array, D2Msaa, D2MsaaArray };
enum class BorderSwizzle : uint8_t { XYZW, XWYZ, WZYX, WXYZ, ZYXW, YXWZ };
}  // namespace image

namespace sampler {
inline constexpr DescriptorField kClampX{0, {0, 3}};
inline constexpr DescriptorField kClampY{0, {3, 3}};
inline constexpr DescriptorField kClampZ{0, {6, 3}};
inline constexpr DescriptorField kMaxAnisoRatio{0, {9, 3}};
inline constexpr DescriptorField kDepthCompareFunc{0, {12, 3}};
inline constexpr DescriptorField kForceUnnormalized{0, {15, 1}};
inline constexpr DescriptorField kTruncCoord{0, {27, 1}};
inline constexpr DescriptorField kDisableCubeWrap{0, {28, 1}};
inline constexpr DescriptorField kFilterMode{0, {29, 2}};
inline constexpr DescriptorField kMinLod{1, {0, 12}};
inline constexpr DescriptorField kMaxLod{1, {12, 12}};
inline constexpr DescriptorField kLodBias{2, {0, 14}};
inline constexpr DescriptorField kXyMagFilter{2, {20, 2}};
inline constexpr DescriptorField kXyMinFilter{2, {22, 2}};
inline constexpr DescriptorField kZFilter{2, {24, 2}};
inline constexpr DescriptorField kMipFilter{2, {26, 2}};
inline constexpr DescriptorField kBorderColorPtr{3, {0, 12}};
inline constexpr DescriptorField kBorderColorType{3, {30, 2}};
inline constexpr int kLodFractionBits = 8;
enum class Clamp : uint8_t {
  Wrap,
  Mirror,
  LastTexel,
  MirrorOnceLastTexel,
  HalfBorder,
  MirrorOnceHalfBorder,
  Border,
  MirrorOnceBorder
};
enum class XyFilter : uint8_t { Point, Bilinear, AnisoPoint, AnisoBilinear };
enum class MipFilter : uint8_t { None, Point, Linear };
enum class FilterMode : uint8_t { Blend, Min, Max };
enum class BorderColor : uint8_t { TransparentBlack, OpaqueBlack, OpaqueWhite, Register };
}  // namespace sampler

/// The FORMAT of descriptors and of typed buffer instructions; buffers take those below 128. As AMD names them, the
/// widths run from the highest bits down: F2_10_10_10Unorm has X in its lowest ten.
enum class DataFormat : uint16_t {
  Invalid = 0,
  F8Unorm = 1,
  F8Snorm = 2,
  F8Uscaled = 3,
  F8Sscaled = 4,
  F8Uint = 5,
  F8Sint = 6,
  F16Unorm = 7,
  F16Snorm = 8,
  F16Uscaled = 9,
  F16Sscaled = 10,
  F16Uint = 11,
  F16Sint = 12,
  F16Float = 13,
  F8_8Unorm = 14,
  F8_8Snorm = 15,
  F8_8Uscaled = 16,
  F8_8Sscaled = 17,
  F8_8Uint = 18,
  F8_8Sint = 19,
  F32Uint = 20,
  F32Sint = 21,
  F32Float = 22,
  F16_16Unorm = 23,
  F16_16Snorm = 24,
  F16_16Uscaled = 25,
  F16_16Sscaled = 26,
  F16_16Uint = 27,
  F16_16Sint = 28,
  F16_16Float = 29,
  F10_11_11Unorm = 30,
  F10_11_11Snorm = 31,
  F10_11_11Uscaled = 32,
  F10_11_11Sscaled = 33,
  F10_11_11Uint = 34,
  F10_11_11Sint = 35,
  F10_11_11Float = 36,
  F11_11_10Unorm = 37,
  F11_11_10Snorm = 38,
  F11_11_10Uscaled = 39,
  F11_11_10Sscaled = 40,
  F11_11_10Uint = 41,
  F11_11_10Sint = 42,
  F11_11_10Float = 43,
  F10_10_10_2Unorm = 44,
  F10_10_10_2Snorm = 45,
  F10_10_10_2Uscaled = 46,
  F10_10_10_2Sscaled = 47,
  F10_10_10_2Uint = 48,
  F10_10_10_2Sint = 49,
  F2_10_10_10Unorm = 50,
  F2_10_10_10Snorm = 51,
  F2_10_10_10Uscaled = 52,
  F2_10_10_10Sscaled = 53,
  F2_10_10_10Uint = 54,
  F2_10_10_10Sint = 55,
  F8_8_8_8Unorm = 56,
  F8_8_8_8Snorm = 57,
  F8_8_8_8Uscaled = 58,
  F8_8_8_8Sscaled = 59,
  F8_8_8_8Uint = 60,
  F8_8_8_8Sint = 61,
  F32_32Uint = 62,
  F32_32Sint = 63,
  F32_32Float = 64,
  F16_16_16_16Unorm = 65,
  F16_16_16_16Snorm = 66,
  F16_16_16_16Uscaled = 67,
  F16_16_16_16Sscaled = 68,
  F16_16_16_16Uint = 69,
  F16_16_16_16Sint = 70,
  F16_16_16_16Float = 71,
  F32_32_32Uint = 72,
  F32_32_32Sint = 73,
  F32_32_32Float = 74,
  F32_32_32_32Uint = 75,
  F32_32_32_32Sint = 76,
  F32_32_32_32Float = 77,
  F8Srgb = 128,
  F8_8Srgb = 129,
  F8_8_8_8Srgb = 130,
  F5_9_9_9Float = 132,
  F5_6_5Unorm = 133,
  F1_5_5_5Unorm = 134,
  F5_5_5_1Unorm = 135,
  F4_4_4_4Unorm = 136,
  F4_4Unorm = 137,
  F32FloatClamp = 140,
  F8_24Unorm = 141,
  F8_24Uint = 142,
  F24_8Unorm = 143,
  F24_8Uint = 144,
  FX24_8_32Uint = 145,
  FX24_8_32Float = 146,
  Bc1Unorm = 169,
  Bc1Srgb = 170,
  Bc2Unorm = 171,
  Bc2Srgb = 172,
  Bc3Unorm = 173,
  Bc3Srgb = 174,
  Bc4Unorm = 175,
  Bc4Snorm = 176,
  Bc5Unorm = 177,
  Bc5Snorm = 178,
  Bc6Ufloat = 179,
  Bc6Sfloat = 180,
  Bc7Unorm = 181,
  Bc7Srgb = 182,
};

}  // namespace kiln::reg
