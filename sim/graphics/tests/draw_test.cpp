// Draws that must work.
#include "sim/graphics/tests/draw_fixture.h"

namespace kiln::sim {
namespace {

using namespace reg;
using namespace reg::db_shader_control;

class Draw : public DrawTest {
 protected:
  void add_depth(CompareOp compare, float cleared_to) {
    state_.framebuffer.depth = surface(DataFormat::F32Float);
    state_.depth_stencil = {.depth_test = true, .depth_write = true, .depth_compare = compare};
    for (unsigned i = 0; i < 16; ++i) depth(i % 4, i / 4) = cleared_to;
  }
  float& depth(unsigned x, unsigned y) { return texel<float>(state_.framebuffer.depth, x, y); }

  /// Keeps the pixels left of x = 2.
  static Code discard_right_half() { return {{v_cmpx_gt_f32, {enc::kExec}, {real(2), vgpr(kPixelX)}}}; }
};

TEST_F(Draw, RunsEveryKindOfVertexStageWithManyPrimitivesInAWave) {
  using namespace shader_stages_en;
  // A triangle for each pixel, three times over: more than one group, and several waves in each.
  vertices_.clear();
  for (unsigned i = 0; i < 48; ++i) {
    const float x = float(i % 4) / 2 - 1, y = float(i / 4 % 4) / 2 - 1;
    for (Vec4 position : {Vec4{x, y, 0, 1}, Vec4{x + 0.6f, y, 0, 1}, Vec4{x, y + 0.6f, 0, 1}})
      vertices_.push_back({position, {float(i), 0, 0, 1}});
  }
  const Code pack_indices = {{v_lshrrev_b32, {vgpr(2)}, {number(16), vgpr(0)}},
                             {v_and_b32, {vgpr(0)}, {number(0xffff), vgpr(0)}},
                             {v_lshl_or_b32, {vgpr(0)}, {vgpr(2), number(10), vgpr(0)}},
                             {v_lshl_or_b32, {vgpr(0)}, {vgpr(1), number(20), vgpr(0)}}};
  const Code passthrough_export = primitive_export_;
  for (uint32_t stages : {0u, kNgg, kNgg | kPrimgenPassthruEn(1)}) {
    for (uint32_t wave32 : {0, 1}) {
      set(kVgtShaderStagesEn, stages | kVsW32En(wave32) | kGsW32En(wave32));
      set(kSpiPsInControl, 1 | ps_in_control::kPsW32En(wave32));
      primitive_export_ = stages == kNgg ? pack_indices + passthrough_export : passthrough_export;
      state_.framebuffer.colors[0].surface = surface(DataFormat::F32_32_32_32Float);
      ASSERT_EQ(run(), "");
      for (unsigned i = 0; i < 16; ++i) EXPECT_EQ(color(i % 4, i / 4)[0], 32 + i) << stages << " " << wave32;
    }
  }
}

TEST_F(Draw, InterpolatesWithPerspectiveFlatOrFromADefault) {
  vertices_[1].position = {9, -3, 3, 3};
  ASSERT_EQ(run(), "");
  EXPECT_FLOAT_EQ(color(3, 0)[0], 8 * (3.5f / 3) / (4.5f + 3.5f / 3));
  set(kSpiPsInputCntl0, ps_input_cntl::kFlatShade(1));
  ASSERT_EQ(run(), "");
  EXPECT_EQ(color(3, 3), vertices_[0].parameter);
  set(kSpiPsInputCntl0, ps_input_cntl::kOffsetUseDefault | ps_input_cntl::kDefaultVal(1));
  ASSERT_EQ(run(), "");
  EXPECT_EQ(color(3, 3), (Vec4{0, 0, 0, 1}));
}

TEST_F(Draw, DrawsIndexedInstances) {
  stream_ = {.instances = 3, .index_bytes = 2, .index_address = upload<uint16_t>({2, 0, 1})};
  set(kSpiShaderPgmRsrc2Gs, get(kSpiShaderPgmRsrc2Gs) | rsrc2_gs::kEsVgprCompCnt(3));
  vertex_exports_ = Code{{v_cvt_f32_u32, {vgpr(kParameter)}, {vgpr(8)}}} + vertex_exports_;
  set(kSpiPsInputCntl0, ps_input_cntl::kFlatShade(1));
  state_.framebuffer.colors[0].blend = Blend{.color = {BlendFactor::One, BlendFactor::One}};
  ASSERT_EQ(run(), "");
  EXPECT_EQ(color(0, 0), (Vec4{0 + 1 + 2, 3 * 8, 0.75f, 0.5f}));
}

TEST_F(Draw, HelperLanesHaveInputsButNoCoverage) {
  state_.viewports[0].scissor = {0, 0, 1, 1};
  const auto from_neighbour = [](unsigned to, unsigned from) {
    return Instruction{.opcode = v_mov_b32,
                       .dst = {vgpr(to)},
                       .src = {vgpr(from)},
                       .form = enc::Form::Dpp16,
                       .dpp = {.control = enc::dpp::quad_perm(3, 3, 3, 3), .fetch_inactive = true}};
  };
  pixel_exports_ =
      Code{from_neighbour(kColor, kPixelY), from_neighbour(kColor + 1, 0), from_neighbour(kColor + 2, kCoverage)} +
      pixel_exports_;
  ASSERT_EQ(run(), "");
  EXPECT_EQ(color(0, 0), (Vec4{1.5f, 1.5f / 8, 0, 0.5f}));
  EXPECT_EQ(color(1, 1), Vec4{});
  EXPECT_EQ(passed_samples_, 1u);
}

TEST_F(Draw, RoutesPackedExportsThroughMasksAndBlending) {
  ColorTarget& target = state_.framebuffer.colors[2];
  target = {surface(DataFormat::F8_8_8_8Unorm), 0b1101,
            Blend{.color = {BlendFactor::SrcAlpha, BlendFactor::OneMinusSrcAlpha}}};
  target.surface.swizzle = {Select::Z, Select::Y, Select::X, Select::W};
  texel<uint32_t>(target.surface, 0, 0) = 0x00'00'77'ff;
  set(kCbShaderMask, 0xf00);
  set(kSpiShaderColFormat, uint32_t(ExportFormat::Fp16));
  pixel_exports_ = {{v_cvt_pkrtz_f16_f32, {vgpr(0)}, {vgpr(kColor), vgpr(kColor + 1)}},
                    {v_cvt_pkrtz_f16_f32, {vgpr(1)}, {vgpr(kColor + 2), vgpr(kColor + 3)}},
                    export_to(0, 0, 2, kLast | kCompressed)};
  ASSERT_EQ(run(), "");
  EXPECT_EQ(texel<uint32_t>(target.surface, 0, 0), 0x80'40'77'9fu);
  EXPECT_EQ(color(0, 0), Vec4{});
}

TEST_F(Draw, DiscardSparesDepthUnlessTestsComeFirst) {
  add_depth(CompareOp::Less, 1);
  enable(kDbShaderControl, kKillEnable);
  pixel_exports_ = discard_right_half() + pixel_exports_;
  ASSERT_EQ(run(), "");
  EXPECT_EQ(depth(1, 0), 1.5f / 8);
  EXPECT_EQ(depth(2, 0), 1);
  EXPECT_EQ(passed_samples_, 8u);
  enable(kDbShaderControl, kDepthBeforeShader);
  ASSERT_EQ(run(), "");
  EXPECT_EQ(depth(2, 0), 2.5f / 8);
  EXPECT_EQ(color(2, 0), Vec4{});
}

TEST_F(Draw, TestsClampsAndBoundsExportedDepth) {
  add_depth(CompareOp::Greater, 0.25f);
  depth(0, 3) = 0;
  state_.depth_stencil.depth_bounds_test = true;
  state_.depth_stencil.min_depth_bound = 0.125f;
  state_.raster.depth_clamp = true;
  state_.viewports[0].max_depth = 0.75f;
  enable(kDbShaderControl, kZExportEnable);
  set(kSpiShaderZFormat, uint32_t(ExportFormat::R32));
  pixel_exports_ = Code{export_to(enc::target::kDepth, kPixelY, 1)} + pixel_exports_;
  ASSERT_EQ(run(), "");
  EXPECT_EQ((Vec4{depth(0, 0), depth(0, 1), depth(0, 2), depth(0, 3)}), (Vec4{0.5f, 0.75f, 0.75f, 0}));
}

TEST_F(Draw, StencilFollowsTheFaceAndTheDepthTest) {
  add_depth(CompareOp::Less, 0.25f);
  const Surface& stencil = state_.framebuffer.stencil = surface(DataFormat::F8Uint);
  texel<uint8_t>(stencil, 0, 0) = 7;
  state_.depth_stencil.stencil_test = true;
  state_.depth_stencil.back = {
      StencilOp::Invert, StencilOp::Replace, StencilOp::DecrementAndWrap, CompareOp::Greater, 0xff, 0x3f, 5};
  ASSERT_EQ(run(), "");
  EXPECT_THAT((texel<std::array<uint8_t, 4>>(stencil, 0, 0)), testing::ElementsAre(0x38, 5, 0x3f, 0x3f));
}

TEST_F(Draw, SideEffectsNeedTheirRegisterBits) {
  add_depth(CompareOp::Never, 0);
  pixel_exports_ = Code{{v_mov_b32, {vgpr(5)}, {number(0)}},
                        {v_mov_b32, {vgpr(6)}, {number(1)}},
                        {global_atomic_add, {}, {vgpr(5), sgpr(0), vgpr(6)}}} +
                   pixel_exports_;
  const auto invocations = [&](uint32_t control) {
    set(kDbShaderControl, control);
    EXPECT_EQ(run(), "");
    return *gpu_.memory.at(vertex_address_, 1);
  };
  EXPECT_EQ(invocations(kZOrder(kLateZ)), 0);
  EXPECT_EQ(invocations(kZOrder(kLateZ) | kExecOnHierFail(1)), 16);
}

TEST_F(Draw, ShadesSamplesAndMasksThem) {
  state_.multisample = {.samples = 4, .sample_mask = 0b0111, .sample_shading = true};
  enable(kDbShaderControl, kMaskExportEnable);
  set(kSpiShaderZFormat, uint32_t(ExportFormat::Uint16));
  pixel_exports_ = {{v_mov_b32, {vgpr(6)}, {number(0b1110)}},
                    export_to(enc::target::kDepth, 5, 2, kCompressed),
                    {v_mov_b32, {vgpr(kColor)}, {vgpr(kPixelX)}},
                    export_to(0, kColor, 4, kLast)};
  ASSERT_EQ(run(), "");
  EXPECT_EQ((Vec4{color(1, 0, 0)[0], color(1, 0, 1)[0], color(1, 0, 2)[0], color(1, 0, 3)[0]}),
            (Vec4{0, 1.875f, 1.125f, 0}));
}

TEST_F(Draw, TurnsAlphaIntoCoverage) {
  state_.multisample = {.samples = 4, .alpha_to_coverage = true, .alpha_to_one = true};
  ASSERT_EQ(run(), "");
  EXPECT_EQ((Vec4{color(0, 0, 0)[3], color(0, 0, 1)[3], color(0, 0, 2)[3], color(0, 0, 3)[3]}), (Vec4{1, 1, 0, 0}));
}

TEST_F(Draw, AnUndefinedVaryingMattersOnlyWhereItIsWritten) {
  vertex_exports_[1] = export_to(kParam0, kParameter, 3);
  EXPECT_THAT(run(), testing::HasSubstr("undefined value reaches channel A of colour attachment 0"));
  state_.framebuffer.colors[0].write_mask = 0b0111;
  EXPECT_EQ(run(), "");
  state_.framebuffer.colors[0].blend = Blend{.color = {BlendFactor::SrcAlpha}};
  EXPECT_THAT(run(), testing::HasSubstr("channel A"));
  gpu_.options.undefined_output_is_warning = true;
  EXPECT_EQ(run(), "");
  EXPECT_EQ(gpu_.counters.undefined_outputs, 16u);
}

}  // namespace
}  // namespace kiln::sim
