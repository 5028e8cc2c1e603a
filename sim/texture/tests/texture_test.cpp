#include <gmock/gmock.h>

#include <bit>
#include <cstring>
#include <vector>

#include "isa/amd/registers/descriptors.h"
#include "sim/fault.h"
#include "sim/texture/descriptors.h"
#include "sim/texture/fmask.h"
#include "sim/texture/texture_unit.h"

namespace kiln::sim {
namespace {

namespace image = reg::image;
namespace sampler = reg::sampler;
using enum ImageDim;

// clang-format off
enum Opcode : uint8_t {
  kLoad = 0, kLoadMip = 1, kStore = 8, kResinfo = 14, kAtomicAdd = 17, kSample = 32, kSampleClamp = 33, kSampleD = 34,
  kSampleL = 36, kSampleB = 37, kSampleLz = 39, kSampleCLz = 47, kSampleLzO = 55, kSampleCBO = 61, kGatherLz = 71,
  kGetLod = 96, kSampleDG16 = 162,
};
// clang-format on

uint32_t f(float value) { return std::bit_cast<uint32_t>(value); }

/// A float image whose texels spell their position: 1000 * level + 100 * (layer, slice or sample) + 10 * y + x.
class Texture : public testing::Test, public TexelMemory {
 protected:
  void create(ImageDim type, ImageLayout layout, uint32_t layers = 1) {
    memory_.resize(layout.layer_pitch() * layers);
    for (uint32_t layer = 0; layer < layers; ++layer) {
      for (uint32_t index = 0; index < layout.levels; ++index) {
        const LevelLayout level = layout.level(index);
        for (uint32_t i = 0; i < level.width * level.height * level.depth * layout.samples; ++i) {
          const uint32_t x = i % level.width, y = i / level.width % level.height, deep = i / level.width / level.height;
          const auto value = float(1000 * index + 100 * (layer + deep) + 10 * y + x);
          const uint64_t offset = layout.texel_offset(level, x, y, deep / layout.samples, deep % layout.samples);
          std::memcpy(&memory_[layer * layout.layer_pitch() + offset], &value, 4);
        }
      }
    }
    auto& words = operands_.resource;
    words = {0, 0, 0, 0xfac};
    image::kFormat.set(words, DataFormat::F32Float);
    image::kResourceLevel.set(words, 1);
    image::kType.set(words, 8 + int(type));
    image::kWidthLo.set(words, layout.width - 1);
    image::kWidthHi.set(words, (layout.width - 1) >> 2);
    image::kHeight.set(words, layout.height - 1);
    image::kDepth.set(words, layout.depth * layers - 1);
    image::kLastLevel.set(words, layout.levels - 1 + std::countr_zero(layout.samples));
    image::kMaxMip.set(words, layout.levels - 1);
    instruction_ = {.dim = uint8_t(type), .dmask = 1};
    set(sampler::kMaxLod, 0xfff);
    set(sampler::kMipFilter, sampler::MipFilter::Linear);
  }

  void set(reg::DescriptorField field, auto value) { field.set(operands_.sampler, value); }

  /// Runs lane 0. The operands at `spread` and after it grow by `step` to the right and downwards in its quad.
  float run(Opcode opcode, std::vector<uint32_t> addresses, unsigned spread = 0, float step = 0) {
    instruction_.opcode = opcode;
    EXPECT_EQ(image_shape(instruction_).address_registers, addresses.size());
    for (size_t i = 0; i < addresses.size(); ++i) {
      rows_[i].fill(addresses[i]);
      operands_.address[i].lanes = rows_[i].data();
    }
    for (unsigned axis = 0; axis < 2 && step != 0; ++axis)
      rows_[spread + axis][1 + axis] = f(std::bit_cast<float>(addresses[spread + axis]) + step);
    operands_.exec = 1;
    execute_image(instruction_, operands_, *this, result_);
    return result(0);
  }

  float result(unsigned index) const { return std::bit_cast<float>(result_.registers[index][0]); }

  void read(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes, TexelRows& words) override {
    for_each_lane(lanes, [&](unsigned lane) {
      Texel texel = {};
      std::memcpy(texel.data(), &memory_.at(addresses[lane]), bytes);
      set_texel(words, lane, texel);
    });
  }
  void write(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes, const TexelRows& words) override {
    for_each_lane(
        lanes, [&](unsigned lane) { std::memcpy(&memory_.at(addresses[lane]), texel_of(words, lane).data(), bytes); });
  }

  std::vector<uint8_t> memory_;
  std::array<std::array<uint32_t, 64>, kMaxImageAddressRegisters> rows_ = {};
  ImageInstruction instruction_;
  ImageOperands operands_;
  ImageResult result_;
};

TEST(ImageLayout, PadsRowsAndChainsLevels) {
  const ImageLayout layout = {.texel_bytes = 4, .width = 100, .height = 5, .levels = 3};
  EXPECT_EQ(layout.level(1).offset, 512u * 5);
  EXPECT_EQ(layout.layer_pitch(), 512u * 5 + 256 * 2 + 256);
}

TEST_F(Texture, LevelsBelowTheViewsLeastAreOutOfBounds) {
  create(D2, {.width = 8, .height = 8, .levels = 3});
  image::kMinLod.set(operands_.resource, 0x180);
  EXPECT_EQ(run(kLoadMip, {1, 1, 0}), 0);
  EXPECT_EQ(run(kLoadMip, {1, 1, 1}), 1011);
  EXPECT_EQ(run(kSampleLz, {f(0), f(0)}), 1500);
  EXPECT_EQ(run(kGatherLz, {f(0.5), f(0.5)}), 0);
}

TEST_F(Texture, AnisotropySpreadsSamplesOverALargerLevel) {
  create(D2, {.width = 16, .height = 16, .levels = 3});
  const std::vector<uint32_t> four_by_one = {f(0.25), f(0), f(0), f(0.0625), f(0.5), f(0)};
  EXPECT_EQ(run(kSampleD, four_by_one), 2002);
  set(sampler::kXyMinFilter, sampler::XyFilter::AnisoPoint);
  set(sampler::kMaxAnisoRatio, 4);
  EXPECT_EQ(run(kSampleD, four_by_one), (6 + 7 + 8 + 9) / 4.0);
}

TEST_F(Texture, LoadsWithinTheViewOnly) {
  create(D2Array, {.width = 8, .height = 8, .levels = 3}, 4);
  image::kBaseArray.set(operands_.resource, 1);
  image::kBaseLevel.set(operands_.resource, 1);
  EXPECT_EQ(run(kLoadMip, {1, 1, 2, 1}), 2311);
  EXPECT_EQ(run(kLoad, {4, 0, 0}), 0);
  EXPECT_EQ(run(kLoad, {0, 0, 3}), 0);
  EXPECT_EQ(run(kLoadMip, {0, 0, 0, 2}), 0);
  instruction_.dmask = 0xf;
  run(kResinfo, {1});
  for (unsigned i = 0; i < 4; ++i) EXPECT_EQ(result_.registers[i][0], (Texel{2, 2, 3, 2})[i]);
}

TEST_F(Texture, LoadsSamplesAndZeroFromANullDescriptor) {
  create(D2Msaa, {.width = 4, .height = 4, .samples = 4});
  EXPECT_EQ(run(kLoad, {1, 2, 3}), 321);
  operands_.resource = {};
  EXPECT_EQ(run(kLoad, {1, 2, 3}), 0);
}

TEST_F(Texture, PacksHalves) {
  create(D2, {.width = 8, .height = 8, .levels = 4});
  instruction_.a16 = instruction_.d16 = true;
  instruction_.dmask = 0b1001;
  run(kLoad, {0x0001'0002});
  EXPECT_EQ(result_.registers[0][0], 0x3c00'4a00u);  // 1 and 12
  instruction_.a16 = instruction_.d16 = false;
  EXPECT_EQ(run(kSampleDG16, {0x0000'3800, 0, 0, 0}), 2000);
}

TEST_F(Texture, StoresAndLocatesAtomics) {
  create(D3, {.width = 4, .height = 4, .depth = 4});
  const std::array<uint32_t, 64> values = {f(7)};  // A register has a word for every lane.
  operands_.data[0].lanes = values.data();
  run(kStore, {1, 2, 3});
  EXPECT_EQ(run(kLoad, {1, 2, 3}), 7);
  instruction_.opcode = kAtomicAdd;
  LaneAddresses addresses;
  locate_image_atomic(instruction_, operands_, addresses);
  EXPECT_EQ(addresses[0], 3 * 1024 + 2 * 256 + 4);
  operands_.data[0].undefined_high = 1;
  run(kStore, {1, 2, 3});
  EXPECT_EQ(result_.undefined, 1u);
  operands_.address[2].undefined_low = 1;
  EXPECT_THROW(run(kStore, {1, 2, 3}), Fault);
}

TEST_F(Texture, Wraps) {
  create(D1, {.width = 4});
  set(sampler::kBorderColorType, sampler::BorderColor::OpaqueWhite);
  using Mode = sampler::Clamp;
  const std::tuple<Mode, float, float> cases[] = {{Mode::Wrap, 2, 0},
                                                  {Mode::Mirror, 2, 3},
                                                  {Mode::LastTexel, 0, 3},
                                                  {Mode::MirrorOnceLastTexel, 3, 3},
                                                  {Mode::Border, 1, 1}};
  for (const auto& [mode, at_minus_6, at_4] : cases) {
    set(sampler::kClampX, mode);
    EXPECT_EQ(run(kSampleLz, {f(-5.5f / 4)}), at_minus_6) << int(mode);
    EXPECT_EQ(run(kSampleLz, {f(4.5f / 4)}), at_4) << int(mode);
  }
}

TEST_F(Texture, FiltersGathersAndOffsets) {
  create(D2Array, {.width = 4, .height = 4}, 3);
  set(sampler::kXyMagFilter, sampler::XyFilter::Bilinear);
  EXPECT_EQ(run(kSampleLz, {f(1.75f / 4), f(0.5f), f(1.9f)}), 100 + 15 + 1.25f);
  EXPECT_EQ(run(kSampleLzO, {0x013f, f(0.5f), f(0.5f), f(9)}), 200 + 25 + 0.5f);
  run(kGatherLz, {f(0.5f), f(0.5f), 0});
  EXPECT_EQ((std::array{result(0), result(1), result(2), result(3)}), (std::array<float, 4>{21, 22, 12, 11}));
  set(sampler::kDepthCompareFunc, CompareOp::Less);
  EXPECT_EQ(run(kSampleCLz, {f(21.5f), f(0.5f), f(0.5f), 0}), 0.25f);
  set(sampler::kFilterMode, sampler::FilterMode::Max);
  EXPECT_EQ(run(kSampleLz, {f(0.5f), f(0.5f), 0}), 22);
}

TEST_F(Texture, SelectsLevels) {
  create(D2, {.width = 8, .height = 8, .levels = 4});
  EXPECT_EQ(run(kSample, {0, 0}, 0, 0.25f), 1000);
  EXPECT_EQ(run(kSampleB, {f(0.5f), 0, 0}, 1, 0.25f), 1500);
  EXPECT_EQ(run(kSampleClamp, {0, 0, f(2)}, 0, 0.25f), 2000);
  EXPECT_EQ(run(kSampleD, {0, 0, 0, f(0.5f), 0, 0}), 2000);
  EXPECT_EQ(run(kSampleL, {0, 0, f(9)}), 3000);
  set(sampler::kDepthCompareFunc, CompareOp::Equal);
  EXPECT_EQ(run(kSampleCBO, {1, f(1), f(2001), 0, 0}, 3, 0.25f), 1);
  set(sampler::kLodBias, -256);
  instruction_.dmask = 3;
  EXPECT_EQ(run(kGetLod, {0, 0}, 0, 4), 3);
  EXPECT_EQ(result(1), 4);
}

TEST_F(Texture, TheQueryGivesNoUsefulLevelForDerivativesOfZero) {
  create(D2, {.width = 8, .height = 8, .levels = 4});
  instruction_.dmask = 2;
  EXPECT_EQ(run(kGetLod, {0, 0}), 0);
  EXPECT_EQ(run(kGetLod, {0, 0}, 0, 0x1p-30f), -27);
}

TEST_F(Texture, AGatherRefusesTruncatedCoordinates) {
  create(D2, {.width = 8, .height = 8});
  EXPECT_EQ(run(kGatherLz, {f(0.25f), f(0.25f)}), 21);
  set(sampler::kTruncCoord, 1);
  const auto gather = [&] { run(kGatherLz, {f(0.25f), f(0.25f)}); };
  EXPECT_THAT(gather, testing::ThrowsMessage<Fault>(testing::HasSubstr("TRUNC_COORD")));
  EXPECT_EQ(run(kSampleLz, {f(0.25f), f(0.25f)}), 22);
}

TEST_F(Texture, AnFmaskReadsAsOneWord) {
  create(D2, {.width = 8, .height = 8});
  set_fmask_format(reg::kRdna2Layout.image.format, operands_.resource, 4);
  EXPECT_EQ(image::kFormat.get(operands_.resource), 161u);
  EXPECT_EQ(run(kLoad, {3, 2}), 23);
}

TEST_F(Texture, AnUndefinedNeighbourSpoilsOnlyImplicitLod) {
  create(D2, {.width = 8, .height = 8});
  operands_.address[1].undefined_low = 0b0100;
  run(kSample, {0, 0});
  EXPECT_EQ(result_.undefined, 1u);
  run(kSampleLz, {0, 0});
  EXPECT_EQ(result_.undefined, 0u);
}

TEST_F(Texture, FiltersAcrossCubeEdges) {
  create(Cube, {.width = 2, .height = 2}, 12);
  set(sampler::kXyMagFilter, sampler::XyFilter::Bilinear);
  EXPECT_EQ(run(kSampleLz, {f(1.25f), f(1.75f), f(8 + 4)}), 1010);
  EXPECT_EQ(run(kSampleLz, {f(1.25f), f(1.75f), f(-24 + 4)}), 410);
  // +Z's right edge meets +X's left one, and its top edge +Y's bottom one.
  EXPECT_EQ(run(kSampleLz, {f(2), f(1.75f), f(4)}), (411 + 10) / 2.0f);
  EXPECT_EQ(run(kSampleLz, {f(1.25f), f(1), f(4)}), (400 + 210) / 2.0f);
  EXPECT_NEAR(run(kSampleLz, {f(2), f(1), f(4)}), (401 + 0 + 211) / 3.0f, 1e-3);
}

TEST_F(Texture, RefusesIllegalFields) {
  create(D2, {.width = 2, .height = 2});
  EXPECT_THROW(image_shape({.opcode = kGatherLz, .dim = 1, .dmask = 3}), Fault);
  EXPECT_THROW(image_shape({.opcode = kAtomicAdd, .dim = 1, .dmask = 2}), Fault);
  image::kResourceLevel.set(operands_.resource, 0);
  EXPECT_THROW(run(kLoad, {0, 0}), Fault);
}

}  // namespace
}  // namespace kiln::sim
