// The fixed function's state, from register values.
#include "sim/amdgpu/draw_state.h"

#include "sim/amdgpu/tests/queue_fixture.h"

namespace kiln::sim::amdgpu {
namespace {

using testing::FieldsAre;

RegisterFile registers_with(std::initializer_list<std::pair<uint32_t, Words>> runs) {
  RegisterFile registers;
  for (const auto& [address, values] : runs)
    for (uint32_t i = 0; i < values.size(); ++i) registers.set(address + 4 * i, values[i]);
  return registers;
}

TEST(DrawState, Raster) {
  const RasterState raster = decode_raster(registers_with({{0x28810, {3 << 26, 6 | 1 << 3 | 1 << 5 | 1 << 8 | 3 << 11}},
                                                           {0x28a08, {20}},
                                                           {0x28b7c, {f(0.5f), f(32), f(3), f(32), f(3)}}}));
  EXPECT_TRUE(raster.depth_clamp && raster.cull_back && raster.front_is_clockwise);
  EXPECT_FALSE(raster.cull_front || raster.discard || raster.rectangles);
  EXPECT_EQ(raster.polygon_mode, PolygonMode::Line);
  EXPECT_EQ(raster.line_width, 2.5f);
  EXPECT_THAT(raster.depth_bias.value(), FieldsAre(3, 0.5f, 2));
}

TEST(DrawState, AFlippedViewportWithinAllScissors) {
  const RegisterFile registers = registers_with({{0x2843c, {f(8), f(10), f(-4), f(9), f(0.5f), f(0.25f)}},
                                                 {0x282d0, {0, f(1)}},
                                                 {0x28a48, {2}},
                                                 {0x28204, {1 | 6 << 16, 12 | 40 << 16}},
                                                 {0x28250, {2 | 5 << 16 | 1u << 31, 18 | 13 << 16}}});
  EXPECT_THAT(decode_viewports(registers, {}),
              ElementsAre(FieldsAre(2, 13, 16, -8, 0.25f, 0.75f, FieldsAre(2, 6, 10, 7))));
}

TEST(DrawState, SamplesMustLieAtTheStandardLocations) {
  RegisterFile registers = registers_with({{0x28be0, {1}}, {0x28c38, {0x20002, 0x20002}}, {0x28b70, {1}}});
  EXPECT_THAT(fault_of([&] { decode_multisample(registers); }), HasSubstr("PA_SC_AA_SAMPLE_LOCS"));
  for (uint32_t pixel = 0; pixel < 4; ++pixel) registers.set(0x28bf8 + 16 * pixel, 0xcc44);
  EXPECT_THAT(decode_multisample(registers), FieldsAre(2, 2, false, true, false));

  registers.set(0x28a4c, 1 << 16);
  EXPECT_FALSE(decode_multisample(registers).sample_shading);
  registers.set(0x28804, 1 << 4);
  EXPECT_TRUE(decode_multisample(registers).sample_shading);
}

TEST(DrawState, EachFaceHasItsStencilTest) {
  using enum StencilOp;
  const DepthStencilState state = decode_depth_stencil(
      registers_with({{0x28800, {0x87 | 3 << 4 | 2 << 8 | 5 << 20}}, {0x2842c, {0x987531, 0x01030201, 0x01060504}}}));
  EXPECT_TRUE(state.depth_test && state.depth_write);
  EXPECT_EQ(state.depth_compare, CompareOp::LessOrEqual);
  EXPECT_THAT(state.front, FieldsAre(Zero, Replace, IncrementAndClamp, CompareOp::Equal, 2, 3, 1));
  EXPECT_THAT(state.back, FieldsAre(Invert, IncrementAndWrap, DecrementAndWrap, CompareOp::NotEqual, 5, 6, 4));
}

class Rdna4State : public QueueTest {
 protected:
  Rdna4State() : QueueTest(enc::kGfx1201) {}
};

TEST_F(Rdna4State, AViewportHasItsRangeBesideItAndAScissorIncludesItsEnd) {
  run(set(0x2843c, {f(8), f(10), f(4), f(9), f(0.5f), f(0.25f), 0, f(1)}) + set(0x28184, {~0u}) +
      set(0x28204, {1 | 6 << 16, 12 | 40 << 16}) + set(0x282d4, {f(7)}));
  EXPECT_THAT(decode_viewports(queue_.registers, device_.family),
              ElementsAre(FieldsAre(2, 5, 16, 8, 0.25f, 0.75f, FieldsAre(1, 6, 12, 35))));
}

TEST_F(Rdna4State, EachStencilValueHasARegisterForBothFaces) {
  run(set(0x28070, {0x81, 0}) + set(0x28088, {0x0401, 0x0101, 0x0502, 0x0603}));
  const DepthStencilState state = decode_depth_stencil(queue_.registers);
  using testing::_;
  EXPECT_THAT(state.front, FieldsAre(_, _, _, _, 2, 3, 1));
  EXPECT_THAT(state.back, FieldsAre(_, _, _, _, 5, 6, 4));
}

TEST_F(Rdna4State, StopsAtAnOldAddressAndAtASizeThatIsNotModelled) {
  run(set(reg::kVgtShaderStagesEn, {0}) + set(0x28c78, {16383}));
  EXPECT_THAT(submit(set(reg::kVgtShaderStagesEn, {4})), HasSubstr("0x28b54 is not known"));
  EXPECT_THAT(submit(set(0x28c78, {16384})), HasSubstr("beyond the sizes"));
}

TEST(DrawState, Rdna3RenumbersTheLaterBlendFactors) {
  using enum BlendFactor;
  const RegisterFile registers = registers_with({{0x28784, {3u << 29 | 13 | 4 << 5 | 5 << 8 | 8 << 16 | 2 << 21}}});
  EXPECT_FALSE(decode_blend(registers, family_of("gfx1030"), 0));
  const Blend blend = decode_blend(registers, family_of("gfx1030"), 1).value();
  EXPECT_THAT(blend.color, FieldsAre(ConstantColor, OneMinusSrcAlpha, BlendOp::ReverseSubtract));
  EXPECT_THAT(blend.alpha, FieldsAre(DstColor, Zero, BlendOp::Min));
  EXPECT_EQ(decode_blend(registers, family_of("gfx1100"), 1)->color.source, Src1Color);
}

TEST(DrawState, OnlyTheLargestIndexRestarts) {
  RegisterFile registers = registers_with({{0x3092c, {1}}, {0x2840c, {0xffff}}});
  EXPECT_TRUE(decode_primitive_restart(registers));
  registers.set(0x3090c, 1);
  EXPECT_THAT(fault_of([&] { decode_primitive_restart(registers); }), HasSubstr("VGT_MULTI_PRIM_IB_RESET_INDX"));
}

// Target 1 is level 1 of layers 2 and 3 of a linear sRGB BGRA image of 100x50 pixels, at 0x8000'0012'3400.
TEST(DrawState, EachFamilyDescribesAColourTargetInItsOwnWay) {
  constexpr uint32_t kSize = 49 | 99 << 14 | 1 << 28, kSlices = 2 | 3 << 13, kSrgbBgra = 6 << 8 | 1 << 11;
  const std::pair<const enc::Chip*, RegisterFile> cases[] = {
      {&enc::kGfx900, registers_with({{0x28c9c, {0x1234, 0x80, kSize, kSlices | 1 << 24, kSrgbBgra | 10 << 2}}})},
      {&enc::kGfx1030,
       registers_with(
           {{0x28c9c, {0x1234, 0, 0, kSlices | 1 << 26, kSrgbBgra | 10 << 2}}, {0x28e44, {0x80}}, {0x28ec4, {kSize}}})},
      {&enc::kGfx1100,
       registers_with(
           {{0x28c9c, {0x1234, 0, 0, kSlices | 1 << 26, kSrgbBgra | 10}}, {0x28e44, {0x80}}, {0x28ec4, {kSize}}})}};
  for (const auto& [chip, registers] : cases) {
    using enum Select;
    SCOPED_TRACE(chip->name);
    Device device(*chip);
    device.gpu.registers = registers;
    device.gpu.registers.set(0x28238, 0x70);
    device.gpu.registers.set(0x28808, 0xcc0010);
    const Framebuffer framebuffer = decode_framebuffer(device, {});
    EXPECT_THAT((Words{framebuffer.width, framebuffer.height, framebuffer.layers}), ElementsAre(50, 25, 2));
    EXPECT_EQ(framebuffer.colors[1].write_mask, 7);
    EXPECT_THAT(framebuffer.colors[1].surface,
                FieldsAre(0x8000'0012'3400u + 25600 + 2 * 32000, DataFormat::F8_8_8_8Srgb, Swizzle{Z, Y, X, W}, 256,
                          32000, SampleMap{}));
    device.gpu.registers.set(0x28808, 0x660010);
    EXPECT_EQ(decode_framebuffer(device, {}).colors[1].logic_op, LogicOp::Xor);
    device.gpu.registers.set(0x28808, 0xf00010);
    EXPECT_THAT(fault_of([&] { decode_framebuffer(device, {}); }), HasSubstr("ROP3"));
  }
}

TEST(DrawState, AViewOfAVolumeEndsAtItsLevelsLastSlice) {
  constexpr uint32_t kLevel1 = 1 << 26, kSize = 31 | 31 << 14 | 5u << 28, kEightSlices = 7 | 2 << 24;
  Device device(enc::kGfx1030);
  device.gpu.registers = registers_with({{0x28c60, {0x1234, 0, 0, 1 | 7 << 13 | kLevel1, 10 << 2}},
                                         {0x28ec0, {kSize}},
                                         {0x28ee0, {kEightSlices}},
                                         {0x28238, {0xf}},
                                         {0x28808, {0xcc0010}}});
  EXPECT_EQ(decode_framebuffer(device, {}).layers, 3);
  device.gpu.registers.set(0x28c6c, 4 | 7 << 13 | kLevel1);
  EXPECT_THAT(fault_of([&] { decode_framebuffer(device, {}); }), HasSubstr("no slice"));
}

TEST(DrawState, ADepthBufferAndItsDescriptorFindTheSameStorage) {
  using namespace reg::image;
  Device device(enc::kGfx1030);
  const uint64_t base = device.gpu.memory.allocate(4096).address >> 8;
  device.gpu.registers = registers_with(
      {{0x28040, {3 | 24 << 4, 0, uint32_t(base)}}, {0x28068, {uint32_t(base >> 32)}}, {0x2801c, {3 | 7 << 16}}});
  const Surface depth = decode_framebuffer(device, {.depth_stencil = {.depth_test = true}}).depth;
  EXPECT_EQ(depth.format, DataFormat::F32Float);

  reg::ImageDescriptor words = {uint32_t(base), uint32_t(base >> 32)};
  kFormat.set(words, DataFormat::F32Uint);
  kWidthLo.set(words, 3);
  kHeight.set(words, 7);
  kResourceLevel.set(words, 1);
  kType.set(words, Type::D2);
  kSwMode.set(words, 24);
  device.gpu.locate_image(words);
  EXPECT_EQ((uint64_t{kBaseAddressHi.get(words)} << 32 | words[0]) << 8, depth.address);
  EXPECT_NE(depth.address, base << 8);
}

}  // namespace
}  // namespace kiln::sim::amdgpu
