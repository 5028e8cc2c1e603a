// Draws whose vertices pass through memory: the attribute ring, and a legacy geometry shader's ring.
#include <utility>

#include "isa/amd/encoding/immediates.h"
#include "sim/graphics/tests/draw_fixture.h"

namespace kiln::sim {
namespace {

using namespace reg;
using namespace shader_stages_en;
using namespace enc::message;

constexpr unsigned kRing = 24;  // SGPRs.
const Instruction kWaitForStores = {s_waitcnt_vscnt, {}, {enc::kNull}};

Instruction send(int message) { return {s_sendmsg, {}, {}, message}; }

class AttributeRing : public DrawTest {
 protected:
  explicit AttributeRing(const enc::Chip& chip = enc::kGfx1100) : DrawTest(chip) {
    set(kGeCntl, ge_cntl::kVertGrpSize(128) | ge_cntl::kPrimGrpSize(128));
    BufferDescriptor ring = gpu_.layout.buffer_descriptor(kAttributeRing, 16, kRingBytes);
    gpu_.layout.buffer.swizzle.set(ring, 3);
    buffer::kIndexStride.set(ring, 2);
    before_fetch_ = set_sgprs(kRing, ring) + Code{{s_and_b32, {sgpr(5)}, {sgpr(5), number(0x7fff)}},
                                                  {s_lshl_b32, {sgpr(5)}, {sgpr(5), number(9)}}};
    vertex_exports_ = {store_, kWaitForStores, position_};
    pixel_exports_ = {export_to(0, kColor, 4, kDone)};
  }

  Code pixel_shader() const override {
    Code code = {{s_mov_b32, {enc::kM0}, {sgpr(2)}}};
    for (uint8_t i = 0; i < 4; ++i) {
      const enc::Operand result = vgpr(kColor + i), parameters = vgpr(20);
      code.push_back({.opcode = lds_param_load, .dst = {parameters}, .interpolation = {.channel = i}});
      code.push_back({v_interp_p10_f32, {result}, {parameters, vgpr(0), parameters}});
      code.push_back({v_interp_p2_f32_vgpr, {result}, {parameters, vgpr(1), result}});
    }
    return code + pixel_exports_;
  }

  const Instruction store_ = {.opcode = buffer_store_dwordx4,
                              .src = {vgpr(9), sgpr(kRing), sgpr(5), vgpr(kParameter)},
                              .memory = {.idxen = true}};
  const Instruction position_ = export_to(kPos0, kPosition, 4, kDone);
};

TEST_F(AttributeRing, CarriesParametersToThePixelShader) {
  ASSERT_EQ(run(), "");
  EXPECT_EQ(color(1, 2), (Vec4{1.5f, 2.5f, 0.25f, 0.5f}));
}

TEST_F(AttributeRing, StoresMustFinishBeforeTheLastPosition) {
  vertex_exports_ = {store_, position_};
  expect_fault("must finish before the position");
  vertex_exports_ = {position_, store_};
  expect_fault("after the position");
}

TEST_F(AttributeRing, PassthroughMaySendNoMessage) {
  enable(kVgtShaderStagesEn, kPrimgenPassthruNoMsg);
  expect_fault("allows no GS_ALLOC_REQ");
  allocation_ = {};
  EXPECT_EQ(run(), "");
  expect_fault_with(kVgtShaderStagesEn, 0, "only NGG");
}

TEST_F(AttributeRing, AnEmptyExportNeedsATargetWithAFormat) {
  set(kSpiShaderColFormat, 0);
  set(kCbShaderMask, 0);
  set(kSpiShaderZFormat, uint32_t(ExportFormat::R32));
  set(kDbShaderControl, db_shader_control::kZExportEnable(1) | db_shader_control::kKillEnable(1));
  pixel_exports_ = {set_exec(0), export_to(enc::target::kMrt0, 0, 0, kDone)};
  expect_fault("a target that has a format");
  pixel_exports_ = {set_exec(0), export_to(enc::target::kDepth, 0, 0, kDone)};
  EXPECT_EQ(run(), "");
}

TEST_F(AttributeRing, BothBlendSourcesAreExportedBackToBack) {
  set(kSpiShaderColFormat, 0x11 * uint32_t(ExportFormat::ABGR32));
  const Instruction even = export_to(enc::target::kDualSource0, kColor, 4);
  const Instruction odd = export_to(enc::target::kDualSource1, kColor, 4, kDone);
  pixel_exports_ = {even, kWaitForAll, set_exec(0xffff), odd};
  expect_fault("back to back");
  pixel_exports_ = {odd};
  expect_fault("back to back");
  pixel_exports_ = {export_to(enc::target::kDualSource0, kColor, 4, kDone)};
  expect_fault("22 must follow");
  pixel_exports_ = {even, odd};
  EXPECT_EQ(run(), "");
}

class Rdna4Draw : public AttributeRing {
 protected:
  Rdna4Draw() : AttributeRing(enc::kGfx1201) { set(kVgtShaderStagesEn, kPrimgenPassthruNoMsg(1)); }

  Code vertex_shader() const override {
    Instruction store = store_;
    store.src[0] = vgpr(3);
    store.memory.scope = scope_;
    Code fetch = fetch_vertex(3, 8);
    fetch.back() = {s_wait_loadcnt};
    return Code{set_exec(1)} + primitive_export_ + Code{{s_wait_expcnt}, set_exec(7)} + before_fetch_ + fetch +
           Code{position_, store};
  }

  enc::Scope scope_ = enc::Scope::Device;
};

TEST_F(Rdna4Draw, ParametersMayFollowThePositionButNeedTheScopeOfTheDevice) {
  ASSERT_EQ(run(), "");
  EXPECT_EQ(color(1, 2), (Vec4{1.5f, 2.5f, 0.25f, 0.5f}));
  scope_ = enc::Scope::ShaderEngine;
  expect_fault("attribute ring needs SCOPE_DEV");
}

TEST_F(Rdna4Draw, IndicesAreNineBitsApart) {
  primitive_export_.insert(primitive_export_.begin(), {v_mov_b32, {vgpr(0)}, {number(1 << 9 | 2 << 18)}});
  EXPECT_EQ(run(), "");
  EXPECT_EQ(passed_samples_, 16u);
  primitive_export_[0].src[0] = number(1 << 10 | 2 << 20);
  expect_fault("names a vertex beyond");
}

/// Emits the draw's three vertices as their IDs. The copy shader goes on from an ID as the fixture's vertex shader.
class LegacyGeometry : public DrawTest {
 protected:
  LegacyGeometry() {
    set(kVgtShaderStagesEn, kEsEn(kEsStageReal) | kGsEn(1) | kVsEn(kVsStageCopyShader));
    set(kVgtGsMode, gs_mode::kScenarioG);
    set(kVgtGsOnchipCntl, gs_onchip_cntl::kEsVertsPerSubgrp(64) | gs_onchip_cntl::kGsPrimsPerSubgrp(64) |
                              gs_onchip_cntl::kGsInstPrimsInSubgrp(64));
    set(kVgtGsOutPrimType, 2);
    set(kVgtGsMaxVertOut, 3);
    set(kVgtGsVertItemsize, 1);
    set(kVgtGsvsRingItemsize, 3);
  }

  Code vertex_shader() const override {
    BufferDescriptor by_lane = gpu_.layout.buffer_descriptor(kGeometryRing, 12, records_);
    buffer::kSwizzleEnable.set(by_lane, 1);
    buffer::kIndexStride.set(by_lane, 1);
    buffer::kAddTidEnable.set(by_lane, 1);
    Code code = set_sgprs(kRing, by_lane);
    for (int32_t vertex = 0; vertex < 3; ++vertex) {
      code = code + Code{{v_mov_b32, {vgpr(10)}, {number(vertex)}},
                         {.opcode = buffer_store_dword,
                          .src = {enc::Operand{}, sgpr(kRing), sgpr(2), vgpr(10)},
                          .memory = {.offset = 4 * vertex}},
                         send(emit_)};
    }
    const Code load_id = {{s_bfe_u32, {enc::kM0}, {sgpr(3), bit_field(id_shift_, 8)}}};
    return load_id + for_lanes(8, code + ending_) + in_every_wave_;
  }

  Code legacy_vertex_shader() const override {
    const Code load_id = {{v_lshlrev_b32, {vgpr(0)}, {number(2), vgpr(0)}},
                          {.opcode = buffer_load_dword,
                           .dst = {vgpr(0)},
                           .src = {vgpr(0), sgpr(kRing), enc::kNull},
                           .memory = {.glc = true, .dlc = true, .offen = true}},
                          kWaitForAll};
    return set_sgprs(kRing, gpu_.layout.buffer_descriptor(kGeometryRing, 0, kRingBytes)) + load_id +
           DrawTest::vertex_shader();
  }

  uint32_t id_shift_ = 16, records_ = kMaxLanes;
  Code in_every_wave_;
  int emit_ = kGs | kGsEmit;
  Code ending_ = {kWaitForStores, send(kGsDone)};
};

TEST_F(LegacyGeometry, DrawsWhatItEmitsUnlessTheStripIsCut) {
  ASSERT_EQ(run(), "");
  EXPECT_EQ(color(1, 2), (Vec4{1.5f, 2.5f, 0.25f, 0.5f}));
  emit_ |= kGsCut;
  ASSERT_EQ(run(), "");
  EXPECT_EQ(passed_samples_, 0u);
}

TEST_F(LegacyGeometry, AWaveWithoutGeometryLanesSendsNothing) {
  vertices_.resize(66, vertices_[0]);  // Two waves of vertices, and one of primitives.
  EXPECT_EQ(run(), "");
  in_every_wave_ = std::exchange(ending_, {});
  expect_fault("no geometry lanes");
  vertices_.resize(63);
  EXPECT_EQ(run(), "");
}

TEST_F(LegacyGeometry, TheShaderSetsTheRingsRecords) {
  records_ = 0;
  expect_fault("NUM_RECORDS 0");
}

TEST_F(LegacyGeometry, Rules) {
  expect_fault_with(kVgtGsMode, 0, "scenario G");
  expect_fault_with(kVgtGsMode, gs_mode::kScenarioG | gs_mode::kOnchip(3), "ONCHIP");
  expect_fault_with(kVgtGsvsRingItemsize, 4, "VGT_GSVS_RING_ITEMSIZE");
  const std::pair<Code, const char*> endings[] = {{{send(kGsDone)}, "must finish before GS_DONE"},
                                                  {{kWaitForStores}, "without GS_DONE"},
                                                  {{send(emit_)}, "more vertices than"},
                                                  {ending_ + Code{send(kGs | kGsCut)}, "after GS_DONE"}};
  for (const auto& [ending, message] : endings) {
    ending_ = ending;
    expect_fault(message);
  }
  id_shift_ = 24;
  expect_fault("ID in M0");
}

}  // namespace
}  // namespace kiln::sim
