// Blocks put together field by field, with the values that the Khronos Data Format Specification gives them.
#include <gmock/gmock.h>

#include <bit>
#include <vector>

#include "sim/format/format.h"

namespace kiln::sim {
namespace {

using enum DataFormat;
using testing::ElementsAre;

/// Values and their widths, from the block's lowest bit on. The rest is 0.
using Fields = std::vector<std::pair<uint32_t, unsigned>>;

std::array<float, 4> texel_of(DataFormat format, const Fields& fields, uint32_t x, uint32_t y = 0) {
  std::array<uint8_t, 16> block = {};
  unsigned position = 0;
  for (const auto& [value, width] : fields)
    for (unsigned i = 0; i < width; ++i, ++position) block.at(position / 8) |= (value >> i & 1) << position % 8;
  return std::bit_cast<std::array<float, 4>>(decode_block(*find_format(format), block.data(), x, y));
}

TEST(Blocks, TheOrderOfColoursChoosesTransparencyInBc1Alone) {
  constexpr uint32_t kRed = 0xf800, kBlue = 0x001f, kIndices = 0b11'10'01'00 << 8;
  EXPECT_THAT(texel_of(Bc1Unorm, {{kRed, 16}, {kBlue, 16}, {kIndices, 32}}, 3, 1),
              ElementsAre(85 / 255.f, 0, 170 / 255.f, 1));
  EXPECT_THAT(texel_of(Bc1Unorm, {{kBlue, 16}, {kRed, 16}, {kIndices, 32}}, 3, 1), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(texel_of(Bc2Unorm, {{5u << 28, 32}, {0, 32}, {kBlue, 16}, {kRed, 16}, {kIndices, 32}}, 3, 1),
              ElementsAre(170 / 255.f, 0, 85 / 255.f, 5 / 15.f));
}

TEST(Blocks, SingleChannelsHaveEightOrSixShades) {
  EXPECT_FLOAT_EQ(texel_of(Bc4Unorm, {{255, 8}, {0, 8}, {6, 3}}, 0)[0], 2 / 7.f);
  EXPECT_FLOAT_EQ(texel_of(Bc3Unorm, {{0, 8}, {255, 8}, {3, 3}}, 0)[3], 2 / 5.f);
  EXPECT_THAT(texel_of(Bc5Snorm, {{0xff, 8}, {1, 8}, {6, 16}, {0, 32}, {0, 8}, {0, 8}, {7, 3}}, 0),
              ElementsAre(-1, 1, 0, 1));
}

TEST(Blocks, Bc7HasSubsetsAndAnchors) {
  // Mode 1 and partition 0, whose right half is the second subset. Only red has endpoints.
  const Fields block = {{2, 2},  {0, 6},  {0, 6},    {63, 6}, {32, 6}, {0, 6},
                        {0, 24}, {0, 24}, {0b10, 2}, {3, 2},  {7, 3},  {0, 3}};
  EXPECT_THAT(texel_of(Bc7Unorm, block, 0), ElementsAre(107 / 255.f, 0, 0, 1));
  EXPECT_THAT(texel_of(Bc7Unorm, block, 1), ElementsAre(253 / 255.f, 0, 0, 1));
  EXPECT_THAT(texel_of(Bc7Unorm, block, 2), ElementsAre(131 / 255.f, 2 / 255.f, 2 / 255.f, 1));
  EXPECT_THAT(texel_of(Bc7Unorm, {}, 0), ElementsAre(0, 0, 0, 0));
}

TEST(Blocks, Bc6AddsDifferencesThatWrap) {
  // Mode 7: red's endpoints are 0 and 0 - 1, in 11 bits. The second texel takes the second.
  const Fields block = {{7, 5}, {0, 30}, {0x1ff, 9}, {0, 21}, {0, 3}, {15, 4}};
  EXPECT_THAT(texel_of(Bc6Ufloat, block, 1), ElementsAre(65504, 0, 0, 1));
  EXPECT_THAT(texel_of(Bc6Sfloat, block, 1), ElementsAre(-46 * 0x1p-24f, 0, 0, 1));
  EXPECT_THAT(texel_of(Bc6Ufloat, {{19, 5}, {~0u, 32}}, 0), ElementsAre(0, 0, 0, 1));
}

}  // namespace
}  // namespace kiln::sim
