// Code and register values that break the rules about launch, messages and exports.
#include "sim/graphics/tests/draw_fixture.h"

namespace kiln::sim {
namespace {

using namespace reg;

class GraphicsRule : public DrawTest {
 protected:
  /// Each of these replacements for one part of a shader must cause its fault.
  void expect_faults(Code& part, const std::vector<std::pair<Code, const char*>>& cases) {
    for (const auto& [code, message] : cases) {
      part = code;
      expect_fault(message);
    }
  }

  static Instruction set_m0(uint32_t vertices, uint32_t primitives) {
    return {s_mov_b32, {enc::kM0}, {number(vertices | primitives << 12)}};
  }
  static Instruction position(unsigned index, unsigned flags) { return export_to(kPos0 + index, kPosition, 4, flags); }
  static Instruction primitive(unsigned flags) { return export_to(enc::target::kPrimitive, 0, 1, flags); }
  static Instruction color_export(unsigned flags) { return export_to(0, kColor, 4, flags); }
};

TEST_F(GraphicsRule, Allocation) {
  expect_faults(allocation_, {{{}, "before it has sent GS_ALLOC_REQ"},
                              {{kAllocate, kAllocate}, "only once"},
                              {{{s_mov_b32, {enc::kM0}, {sgpr(50)}}, kAllocate}, "undefined M0"},
                              {{set_m0(2, 1), kAllocate}, "in passthrough mode"},
                              {{set_m0(129, 1), kAllocate}, "GE_MAX_OUTPUT_PER_SUBGROUP"},
                              {{{s_endpgm}}, "ends without GS_ALLOC_REQ"}});
}

TEST_F(GraphicsRule, ExportsMatchTheAllocation) {
  set(kVgtShaderStagesEn, kNgg);
  primitive_export_ = {{v_mov_b32, {vgpr(0)}, {number(1 << 10 | 2 << 20)}}, primitive(kDone)};
  expect_faults(allocation_, {{{set_m0(4, 1), kAllocate}, "first 4 lanes of the group must export pos0"},
                              {{set_m0(3, 0), kAllocate}, "first 0 lanes of the group must export a primitive"}});
}

TEST_F(GraphicsRule, LaunchExecIsUndefinedUnderNgg) {
  allocation_ = {kAllocate, primitive(kDone)};
  expect_fault("undefined");
}

TEST_F(GraphicsRule, PrimitiveExport) {
  expect_faults(primitive_export_,
                {{{}, "must export a primitive"},
                 {{primitive(0)}, "needs done"},
                 {{primitive(kDone), primitive(kDone)}, "twice"},
                 {{export_to(enc::target::kPrimitive, 20, 1, kDone)}, "undefined value reaches a primitive"},
                 {{{v_mov_b32, {vgpr(0)}, {number(3)}}, primitive(kDone)}, "names a vertex beyond"}});
}

TEST_F(GraphicsRule, VertexExports) {
  expect_faults(vertex_exports_, {{{}, "must export pos0"},
                                  {{position(0, 0)}, "must have done"},
                                  {{position(0, kDone), position(0, kDone)}, "after the one that has done"},
                                  {{position(1, kDone)}, "not enabled"},
                                  {{set_exec(0), position(0, kDone)}, "EXEC = 0"},
                                  {{export_to(kPos0, 20, 4, kDone)}, "undefined value reaches a position"},
                                  {{export_to(kParam0 + 1, kParameter, 4)}, "SPI_VS_OUT_CONFIG"},
                                  {{export_to(kParam0, kParameter, 4, kDone)}, "cannot have done"}});
}

TEST_F(GraphicsRule, PositionsHaveNoGapsAndOnlyTheLastIsDone) {
  enable(kPaClVsOutCntl, vs_out_cntl::kVsOutCcdist0VecEna);
  expect_fault_with(kSpiShaderPosFormat, 0x404, "without gaps");
  set(kSpiShaderPosFormat, 0x44);
  expect_faults(vertex_exports_, {{{position(0, kDone), position(1, kDone)}, "and no other"},
                                  {{position(0, 0), position(2, kDone)}, "not enabled"},
                                  {{position(0, 0)}, "must export pos1"}});
}

TEST_F(GraphicsRule, StoresFinishBeforeThePositionIfThereAreNoParameters) {
  enable(kSpiVsOutConfig, vs_out_config::kNoPcExport);
  state_.raster.discard = true;
  const Instruction store = {global_store_dword, {}, {vgpr(10), sgpr(8), vgpr(kPosition)}};
  expect_faults(vertex_exports_, {{{store, position(0, kDone)}, "stores must finish"}});
  vertex_exports_ = {store, {s_waitcnt_vscnt, {}, {enc::kNull}}, position(0, kDone)};
  EXPECT_EQ(run(), "");
}

TEST_F(GraphicsRule, PixelExports) {
  state_.viewports[0].scissor = {0, 0, 1, 2};
  expect_faults(pixel_exports_, {{{}, "without an export that has done"},
                                 {{color_export(kValidMask)}, "without an export that has done"},
                                 {{color_export(kDone)}, "must have vm"},
                                 {{color_export(kLast), color_export(kLast)}, "after the export that has done"},
                                 {{set_exec(0x1f), color_export(kLast)}, "has no pixel"},
                                 {{set_exec(1), color_export(kLast)}, "KILL_ENABLE"},
                                 {{export_to(1, kColor, 4, kLast)}, "format is ZERO"},
                                 {{export_to(0, kColor, 2, kLast | kCompressed)}, "compressed if, and only if"},
                                 {{export_to(kPos0, kColor, 4, kLast)}, "only colours, depth or null"}});
}

TEST_F(GraphicsRule, OnlyAShaderWithoutDiscardMayExportInWholeQuadMode) {
  state_.viewports[0].scissor = {0, 0, 1, 1};
  pixel_exports_ = {set_exec(0xf), color_export(kLast)};
  EXPECT_EQ(run(), "");
  EXPECT_EQ(passed_samples_, 1u);
  enable(kDbShaderControl, db_shader_control::kKillEnable);
  expect_fault("helper lane");
}

TEST_F(GraphicsRule, OnlyAShaderWithoutFormatsOrDiscardMayOmitItsExport) {
  set(kSpiShaderColFormat, 0);
  set(kCbShaderMask, 0);
  enable(kDbShaderControl, db_shader_control::kExecOnNoop);
  pixel_exports_ = {};
  EXPECT_EQ(run(), "");
  enable(kDbShaderControl, db_shader_control::kKillEnable);
  expect_faults(pixel_exports_, {{{}, "without an export that has done"},
                                 {{set_exec(0), export_to(enc::target::kNull, 0, 0, kLast)}, "discard does nothing"}});
  set(kSpiShaderColFormat, uint32_t(ExportFormat::R32));
  EXPECT_EQ(run(), "");
}

TEST_F(GraphicsRule, Registers) {
  expect_fault_with(kSpiPsInputEna, ps_input::kPosXFloatEna(1), "one kind of barycentrics");
  expect_fault_with(kSpiPsInputAddr, 0, "SPI_PS_INPUT_ADDR lacks");
  expect_fault_with(kSpiShaderColFormat, 0x909, "without gaps");
  expect_fault_with(kSpiShaderColFormat, uint32_t(ExportFormat::Uint16), "does not suit");
  expect_fault_with(kSpiShaderIdxFormat, 0, "SPI_SHADER_IDX_FORMAT");
  expect_fault_with(kSpiVsOutConfig, 1 << 8, "per-primitive parameters");
  expect_fault_with(kVgtGsOnchipCntl, 0, "VGT_GS_ONCHIP_CNTL");
  expect_fault_with(kVgtShaderStagesEn, shader_stages_en::kGsEn(1), "as ES under NGG or a geometry shader");
  set(kSpiPsInputAddr, 0xffff);
  expect_fault_with(kSpiPsInputEna, ps_input::kLinearCenterEna(1) | ps_input::kPosWFloatEna(1), "POS_W_FLOAT_ENA");
}

}  // namespace
}  // namespace kiln::sim
