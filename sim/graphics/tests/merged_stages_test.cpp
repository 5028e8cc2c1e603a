// Hand-encoded hull, domain and geometry shaders, and the rules that they can break.
#include "isa/amd/registers/descriptors.h"
#include "sim/graphics/tests/draw_fixture.h"

namespace kiln::sim {
namespace {

using namespace reg;
using namespace shader_stages_en;

/// The hull shader passes its three control points' vertex IDs through the off-chip ring. The domain shader, at a
/// corner, takes the ID of control point u + 2v, and goes on as the fixture's vertex shader.
class Tessellation : public DrawTest {
 protected:
  static constexpr unsigned kOffchip = 24, kFactors = 28;  // SGPRs.

  Tessellation() {
    stream_.topology = Topology::PatchList;
    set(kVgtShaderStagesEn,
        kLsEn(1) | kHsEn(1) | kDynamicHs(1) | kEsEn(kEsStageDs) | kPrimgenEn(1) | kPrimgenPassthruEn(1));
    set(kSpiShaderPgmRsrc1Hs, rsrc1::kVgprs(7) | rsrc1_hs::kMemOrdered(1));
    set(kSpiShaderPgmRsrc2Gs, get(kSpiShaderPgmRsrc2Gs) | rsrc2_gs::kOcLdsEn(1) | rsrc2_gs::kEsVgprCompCnt(2));
    set(kVgtLsHsConfig, patches(1, 3));
    set(kVgtTfParam, tf_param::kType(uint32_t(tf_param::Type::Triangle)) |
                         tf_param::kTopology(uint32_t(tf_param::Topology::TriangleCw)));
    set(kVgtGsOutPrimType, 2);
  }

  static uint32_t patches(uint32_t count, uint32_t points) {
    using namespace ls_hs_config;
    return kNumPatches(count) | kHsNumInputCp(points) | kHsNumOutputCp(points);
  }

  Code descriptor(unsigned first, uint64_t ring) const {
    return set_sgprs(first, gpu_.layout.buffer_descriptor(ring, 0, kRingBytes));
  }

  /// At the offset in v10.
  static Instruction store(unsigned ring, unsigned offset_sgpr, unsigned data, int32_t offset = 0) {
    return {.opcode = buffer_store_dword,
            .src = {vgpr(10), sgpr(ring), sgpr(offset_sgpr), vgpr(data)},
            .memory = {.offset = offset, .offen = true}};
  }

  std::string run() override {
    const Code rings = descriptor(kOffchip, kOffchipRing) + descriptor(kFactors, kFactorRing);
    const Code control_point = {{v_lshrrev_b32, {vgpr(10)}, {number(6), vgpr(1)}},
                                {v_mov_b32, {vgpr(11)}, {real(level_)}}};
    set_pair(kSpiShaderPgmLoLs, upload_program(rings + for_lanes(8, control_point + hull_stores_)) >> 8);
    before_fetch_ = rings + Code{{v_fmac_f32, {vgpr(5)}, {real(2), vgpr(6), vgpr(5)}},
                                 {v_cvt_u32_f32, {vgpr(5)}, {vgpr(5)}},
                                 {v_lshlrev_b32, {vgpr(10)}, {number(2), vgpr(5)}},
                                 domain_access_,
                                 kWaitForAll};
    return DrawTest::run();
  }

  float level_ = 1;
  Code hull_stores_ = {store(kOffchip, 2, 2), store(kFactors, 4, 11), store(kFactors, 4, 11, 4)};
  Instruction domain_access_ = {.opcode = buffer_load_dword,
                                .dst = {vgpr(5)},
                                .src = {vgpr(10), sgpr(kOffchip), sgpr(4)},
                                .memory = {.glc = true, .dlc = true, .offen = true}};
};

TEST_F(Tessellation, DrawsEachPatchFromItsOwnBuffer) {
  vertices_.insert(vertices_.begin(), 3, Vertex{});
  ASSERT_EQ(run(), "");
  EXPECT_EQ(passed_samples_, 16u);
  EXPECT_EQ(color(1, 2), (Vec4{1.5f, 2.5f, 0.25f, 0.5f}));
}

TEST_F(Tessellation, LevelsMustBeWrittenUnlessOneDiscardsThePatch) {
  hull_stores_.pop_back();
  expect_fault("reaches a tessellation level");
  level_ = 0;
  EXPECT_EQ(run(), "");
  EXPECT_EQ(passed_samples_, 0u);
}

TEST_F(Tessellation, HullShaderRules) {
  const std::pair<Instruction, const char*> cases[] = {
      {store(kOffchip, 4, 2), "bytes of the off-chip ring"},
      {store(kFactors, 4, 11, 8), "16 bytes of the tessellation factor ring"},
      {store(kOffchip, 2, 3), "undefined value decides an address"},  // In the domain shader: v3 is not loaded.
      {export_to(kPos0, 0, 4, kDone), "export"},
      {{s_sendmsg, {}, {}, 2}, "on a chip that has it"}};
  hull_stores_.emplace_back();
  for (const auto& [instruction, message] : cases) {
    hull_stores_.back() = instruction;
    expect_fault(message);
  }
}

TEST_F(Tessellation, DomainShaderRules) {
  domain_access_.memory.dlc = false;
  expect_fault("needs glc and dlc");
  domain_access_ = store(kOffchip, 4, 5);
  expect_fault("only a hull shader writes");
}

TEST_F(Tessellation, Registers) {
  expect_fault_with(kVgtLsHsConfig, patches(86, 3), "VGT_LS_HS_CONFIG");
  expect_fault_with(kVgtTfParam, tf_param::kTopology(2), "lines or points of isolines");
  expect_fault_with(kVgtGsOutPrimType, 1, "that the tessellator makes");
  expect_fault_with(kVgtShaderStagesEn, kNgg, "if, and only if, it has a hull shader");
  expect_fault_with(kVgtShaderStagesEn, kNgg | kLsEn(1) | kHsEn(1) | kDynamicHs(1), "as ES under NGG");
  expect_fault_with(kSpiShaderPgmRsrc2Gs, get(kSpiShaderPgmRsrc2Gs) & ~rsrc2_gs::kOcLdsEn.mask(),
                    "undefined value decides");
}

/// Four invocations for a triangle. The last discards its primitive, and each of the others makes a point of the vertex
/// with its own number, in the layer of that number.
class GeometryShader : public DrawTest {
 protected:
  GeometryShader() {
    set(kVgtShaderStagesEn, kNgg | kGsEn(1));
    set(kSpiShaderPgmRsrc1Gs, get(kSpiShaderPgmRsrc1Gs) | rsrc1_gs::kGsVgprCompCnt(3));
    set(kVgtGsInstanceCnt, gs_instance_cnt::kEnable(1) | gs_instance_cnt::kCnt(4));
    set(kVgtGsOnchipCntl, groups(64, 256));
    set(kGeNggSubgrpCntl, 1);
    set(kVgtGsMaxVertOut, 1);
    set(kPaClVsOutCntl, vs_out_cntl::kVsOutMiscVecEna(1) | vs_out_cntl::kUseVtxRenderTargetIndx(1));
    set(kSpiShaderPosFormat, 0x44);
    allocation_ = {{s_mov_b32, {enc::kM0}, {number(3 | 4 << 12)}}, kAllocate};
    primitive_export_ = {{v_add_nc_u32, {vgpr(0)}, {number(0x7ffffffd), vgpr(3)}},
                         {v_and_b32, {vgpr(0)}, {number(0x80000000), vgpr(0)}},
                         {v_or_b32, {vgpr(0)}, {vgpr(3), vgpr(0)}},
                         export_to(enc::target::kPrimitive, 0, 1, kDone)};
    vertex_exports_ = {export_to(kPos0, kPosition, 4), export_to(kPos0 + 1, 1, 3, kDone),
                       export_to(kParam0, kParameter, 4)};
  }

  static uint32_t groups(uint32_t primitives, uint32_t invocations) {
    using namespace gs_onchip_cntl;
    return kEsVertsPerSubgrp(128) | kGsPrimsPerSubgrp(primitives) | kGsInstPrimsInSubgrp(invocations);
  }
};

TEST_F(GeometryShader, InvocationsDrawIntoLayers) {
  // Layers of one row each, so that a layer shows as a row.
  state_.framebuffer.height = 1;
  state_.framebuffer.layers = 4;
  state_.framebuffer.colors[0].surface.layer_pitch = kRowPitch;
  for (unsigned i = 0; i < 3; ++i) vertices_[i] = {{-0.75f, -0.75f, 0, 1}, {float(i + 1)}};
  ASSERT_EQ(run(), "");
  EXPECT_EQ(passed_samples_, 3u);
  for (unsigned layer = 0; layer < 4; ++layer) EXPECT_EQ(color(0, layer)[0], float((layer + 1) % 4));
}

TEST_F(GeometryShader, Registers) {
  expect_fault_with(kVgtGsOnchipCntl, groups(65, 260), "at most 256 lanes");
  expect_fault_with(kVgtGsOnchipCntl, groups(64, 64), "GS_INST_PRIMS_IN_SUBGRP");
  expect_fault_with(kVgtGsMaxVertOut, 2, "PRIM_AMP_FACTOR");
  expect_fault_with(kVgtGsInstanceCnt, get(kVgtGsInstanceCnt) | gs_instance_cnt::kEnMaxVertOutPerGsInstance(1),
                    "one primitive");
  expect_fault_with(kVgtShaderStagesEn, kNgg | kGsEn(1) | kPrimgenPassthruEn(1), "passthrough");
}

}  // namespace
}  // namespace kiln::sim
