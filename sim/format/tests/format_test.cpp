#include "sim/format/format.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "sim/format/small_float.h"

namespace kiln::sim {
namespace {

using enum DataFormat;

Texel floats(float x, float y, float z, float w) { return std::bit_cast<Texel>(std::array{x, y, z, w}); }

uint64_t encode(DataFormat format, const Texel& texel) {
  uint64_t memory = 0;
  encode_texel(*find_format(format), texel, reinterpret_cast<uint8_t*>(&memory));
  return memory;
}

Texel decode(DataFormat format, uint64_t memory) {
  return decode_texel(*find_format(format), reinterpret_cast<const uint8_t*>(&memory));
}

struct Case {
  DataFormat format;
  uint64_t memory;
  Texel texel;
};

TEST(Format, ConvertsKnownTexelsBothWays) {
  const Case cases[] = {
      {F8_8_8_8Unorm, 0xff330000, floats(0, 0, 0.2f, 1)},
      {F8_8Snorm, 0x817f, floats(1, -1, 0, 1)},
      {F16Sscaled, 0xfffd, floats(-3, 0, 0, 1)},
      {F16_16Sint, 0x8000'0005, {5, 0xffff8000, 0, 1}},
      {F16_16_16_16Float, 0x7c00'0001'c000'3c00, floats(1, -2, 0x1p-24f, INFINITY)},
      {F32_32Uint, 0xffffffff'00000007, {7, 0xffffffff, 0, 1}},
      {F2_10_10_10Uint, 0x80300801, {1, 2, 3, 2}},
      {F10_11_11Float, 0x3c0 | 0x400 << 11 | 0x1c0u << 22, floats(1, 2, 0.5f, 1)},
      {F5_9_9_9Float, 256 | 128 << 9 | 16u << 27, floats(1, 0.5f, 0, 1)},
      {F5_6_5Unorm, 0x07e0, floats(0, 1, 0, 1)},
      {F5_5_5_1Unorm, 0xf801, floats(1, 0, 0, 1)},
      {F8_24Unorm, 0xffffff, floats(1, 0, 0, 1)},
  };
  for (const Case& test : cases) {
    EXPECT_EQ(decode(test.format, test.memory), test.texel) << int(test.format);
    EXPECT_EQ(encode(test.format, test.texel), test.memory) << int(test.format);
  }
}

TEST(Format, EncodingRoundsAndClamps) {
  const Case cases[] = {
      {F8_8_8_8Unorm, 0x0000ff80, floats(0.5f, 2, -1, NAN)},
      {F8_8_8_8Srgb, 0x80ff00bc, floats(0.5f, 0, 1, 0.5f)},
      {F8_8Sint, 0x807f, {1000, uint32_t(-1000)}},
      {F16_16Float, 0x7c00'3c00, floats(1 + 0x1p-11f, 65520, 0, 0)},
      {F10_11_11Float, 0x7bf << 11, floats(-1, 1e9f, 0, 0)},
  };
  for (const Case& test : cases) EXPECT_EQ(encode(test.format, test.texel), test.memory) << int(test.format);
}

TEST(Format, EveryByteAndHalfSurvivesARoundTrip) {
  for (uint64_t value = 0; value < 256; ++value)
    for (DataFormat format : {F8Unorm, F8Srgb, F8Sint}) EXPECT_EQ(encode(format, decode(format, value)), value);
  for (uint32_t half = 0; half < 0x10000; ++half) {
    const float value = decode_small_float(half, 16);
    if (std::isnan(value)) continue;
    ASSERT_EQ(encode_small_float(value, 16), half);
  }
}

TEST(Format, SwizzlesForLoadsAndStores) {
  const Swizzle swizzle = {Select::Z, Select::Zero, Select::X, Select::One};
  EXPECT_EQ(apply_swizzle(*find_format(F8_8_8_8Uint), swizzle, {5, 6, 7, 8}), (Texel{7, 0, 5, 1}));
  EXPECT_EQ(undo_swizzle(swizzle, {5, 6, 7, 8}), (Texel{7, 0, 5, 0}));
}

TEST(Format, LacksInvalidAndVideoFormats) {
  EXPECT_EQ(find_format(Invalid), nullptr);
  EXPECT_EQ(find_format(DataFormat(147)), nullptr);
}

}  // namespace
}  // namespace kiln::sim
