// Register values that a chip cannot take, each beside the nearest that it can.
#include "sim/graphics/register_errata.h"

#include <gmock/gmock.h>

#include <string>

#include "isa/amd/registers/registers.h"

namespace kiln::sim {
namespace {

/// The registers of a draw that breaks no rule, on one chip.
struct ErrataDraw {
  ErrataDraw(std::string_view chip, Topology topology) : gpu({}, *enc::find_chip(chip)), topology(topology) {
    using namespace reg::shader_stages_en;
    const bool has_patches = topology == Topology::PatchList;
    uint32_t stages = has_patches ? kLsEn(1) | kHsEn(1) | gpu.layout.dynamic_hull(1) : 0;
    if (gpu.hardware.has(Trait::Ngg))
      stages |= kPrimgenEn(1) | kEsEn(has_patches ? kEsStageDs : kEsStageReal);
    else if (has_patches)
      stages |= kVsEn(kVsStageDs);
    gpu.registers.set(reg::kVgtShaderStagesEn, stages);
    gpu.registers.set(gpu.layout.group_limits, gpu.layout.group_vertices(128));
    gpu.registers.set(reg::kDbShaderControl, kDualQuadDisable(1));
  }

  /// Sets one register, and gives the fault or an empty string.
  std::string with(uint32_t address, uint32_t value) {
    gpu.registers.set(address, value);
    try {
      check_register_errata(gpu, ActiveStages(gpu), topology, state);
    } catch (const Fault& fault) {
      return fault.what();
    }
    return "";
  }

  Gpu gpu;
  Topology topology;
  FixedFunctionState state;
};

TEST(RegisterErrata, VertexGroupsOfLinesAndAdjacency) {
  for (const char* chip : {"gfx1030", "gfx1100"}) {
    ErrataDraw lines(chip, Topology::LineList), adjacency(chip, Topology::TriangleStripWithAdjacency);
    EXPECT_THAT(lines.with(reg::kGeCntl, 256 << 9), testing::HasSubstr("VERT_GRP_SIZE may be at most 252"));
    EXPECT_EQ(lines.with(reg::kGeCntl, 252 << 9), "");
    EXPECT_THAT(adjacency.with(reg::kGeCntl, 252 << 9), testing::HasSubstr("VERT_GRP_SIZE may be at most 251"));
    EXPECT_EQ(adjacency.with(reg::kGeCntl, 251 << 9), "");
    EXPECT_EQ(ErrataDraw(chip, Topology::TriangleList).with(reg::kGeCntl, 256 << 9), "");
  }
}

TEST(RegisterErrata, SmallVertexGroups) {
  ErrataDraw rdna2("gfx1030", Topology::TriangleList);
  EXPECT_THAT(rdna2.with(reg::kVgtGsOnchipCntl, 28), testing::HasSubstr("at least 29"));
  EXPECT_EQ(rdna2.with(reg::kVgtGsOnchipCntl, 29), "");
  EXPECT_EQ(ErrataDraw("gfx1100", Topology::TriangleList).with(reg::kGeCntl, 3 << 9), "");
}

TEST(RegisterErrata, OnlyVega10DisablesDualQuads) {
  ErrataDraw vega10("gfx900", Topology::TriangleList);
  EXPECT_THAT(vega10.with(reg::kDbShaderControl, 0x10), testing::HasSubstr("DUAL_QUAD_DISABLE"));
  EXPECT_EQ(vega10.with(reg::kDbShaderControl, 0x8010), "");
  EXPECT_EQ(ErrataDraw("gfx902", Topology::TriangleList).with(reg::kDbShaderControl, 0x10), "");
}

TEST(RegisterErrata, BlendingOneSampleOnRdna3) {
  const auto blend = [](const char* chip, uint32_t samples, uint32_t control) {
    ErrataDraw draw(chip, Topology::TriangleList);
    draw.state.multisample.samples = samples;
    draw.state.framebuffer.colors[0] = {.surface = {.format = DataFormat::F8_8_8_8Unorm}, .blend = Blend{}};
    draw.gpu.registers.set(reg::kCbShaderMask, 0xf);
    return draw.with(reg::kDbShaderControl, control);
  };
  EXPECT_THAT(blend("gfx1100", 1, 0x10), testing::HasSubstr("OVERRIDE_INTRINSIC_RATE"));
  EXPECT_EQ(blend("gfx1100", 1, 0x0a000010), "");
  EXPECT_EQ(blend("gfx1100", 4, 0x10), "");
  EXPECT_EQ(blend("gfx1030", 1, 0x10), "");
}

TEST(RegisterErrata, PatchIdsInALegacyDomainShader) {
  ErrataDraw vega("gfx900", Topology::PatchList);
  EXPECT_EQ(vega.with(reg::kSpiShaderPgmRsrc1Vs, reg::rsrc1_vs::kVgprCompCnt(2)), "");
  EXPECT_THAT(vega.with(reg::kSpiShaderPgmRsrc1Vs, reg::rsrc1_vs::kVgprCompCnt(3)),
              testing::HasSubstr("PRIMITIVEID_EN"));
  EXPECT_THAT(vega.with(reg::kVgtPrimitiveidEn, 1), testing::HasSubstr("scenario A"));
  EXPECT_EQ(vega.with(reg::kVgtGsMode, reg::gs_mode::kScenarioA), "");
}

TEST(RegisterErrata, PatchIdsUnderNgg) {
  ErrataDraw rdna2("gfx1030", Topology::PatchList), rdna3("gfx1100", Topology::PatchList);
  const uint32_t reads_id = reg::rsrc2_gs::kEsVgprCompCnt(3);
  EXPECT_THAT(rdna2.with(reg::kSpiShaderPgmRsrc2Gs, reads_id), testing::HasSubstr("BREAK_WAVE_AT_EOI"));
  EXPECT_EQ(rdna2.with(reg::kGeCntl, 1 << 18), "");
  EXPECT_EQ(rdna3.with(reg::kGeCntl, 128 << 9 | 1 << 18), "");
  EXPECT_THAT(rdna3.with(reg::kSpiShaderPgmRsrc2Gs, reads_id), testing::HasSubstr("BREAK_PRIMGRP_AT_EOI"));
  EXPECT_EQ(rdna3.with(reg::kGeCntl, 128 << 9 | 1 << 20), "");
}

}  // namespace
}  // namespace kiln::sim
