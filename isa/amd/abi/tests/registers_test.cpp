// Register values that silicon needs. Bits are spelled as numbers, so that a wrong field in registers.h shows.
#include "isa/amd/registers/registers.h"

#include "isa/amd/abi/tests/graphics.h"

namespace kiln::amd::test {
namespace {

const std::pair<Stage, std::string> kVertex{Stage::Vertex, "void main() { gl_Position = vec4(gl_VertexIndex); }"};
const std::pair<Stage, std::string> kWhite{Stage::Fragment,
                                           "layout(location = 0) out vec4 c; void main() { c = vec4(1); }"};

uint32_t bits(const object::Pipeline& pipeline, uint32_t address, uint8_t first, uint8_t count = 1) {
  const std::optional<uint32_t> value = pipeline.register_value(address);
  EXPECT_TRUE(value) << reg::register_name(address) << " is not set";
  return reg::Field{first, count}.get(value.value_or(0));
}

Sources with_geometry(const std::string& input) {
  const std::string geometry = "layout(" + input + R"() in; layout(points, max_vertices = 1) out;
      void main() { gl_Position = gl_in[0].gl_Position; EmitVertex(); })";
  return {kVertex, {Stage::Geometry, geometry}, kWhite};
}

Sources with_tessellation(const std::string& position, const std::string& color = "1") {
  const std::string control = R"(layout(vertices = 3) out; void main() {
      gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = gl_TessLevelInner[0] = 2.0; })";
  return {kVertex,
          {Stage::TessControl, control},
          {Stage::TessEval, "layout(triangles) in; void main() { gl_Position = vec4(" + position + "); }"},
          {Stage::Fragment, "layout(location = 0) out vec4 c; void main() { c = vec4(" + color + "); }"}};
}

TEST(Registers, AGroupHasNoMoreVerticesThanItsPrimitivesAllow) {
  const std::pair<const char*, uint32_t> expected[] = {
      {"points", 128}, {"lines", 250}, {"triangles", 249}, {"lines_adjacency", 248}, {"triangles_adjacency", 246}};
  for (const char* options : {"--target gfx1030", "--target gfx1100"}) {
    for (const auto& [input, vertices] : expected)
      EXPECT_EQ(bits(compile_graphics(with_geometry(input), options), reg::kGeCntl, 9, 9), vertices) << input;
  }
}

TEST(Registers, VegasGeometryShaderEmitsToOneStreamInMemory) {
  const object::Pipeline pipeline = compile_graphics(with_geometry("triangles"), "--target gfx900");
  EXPECT_EQ(bits(pipeline, reg::kVgtGsMode, 21, 2), 1);
  for (uint32_t stream = 1; stream < 4; ++stream) EXPECT_EQ(pipeline.register_value(0x28b5c + 4 * stream), 0);
}

TEST(Registers, OnlyVega10DisablesDualQuads) {
  for (const std::string chip : {"gfx900", "gfx902", "gfx909", "gfx90c", "gfx1030", "gfx1100"}) {
    EXPECT_EQ(bits(compile_graphics({kWhite}, "--target " + chip), reg::kDbShaderControl, 15), chip == "gfx900")
        << chip;
  }
}

TEST(Registers, ABlendGetsBothSourcesIfTheShaderWritesOne) {
  for (const std::string chip : {"gfx900", "gfx1030", "gfx1100"}) {
    for (const std::string index : {"0", "1"}) {
      const std::string text = "layout(location = 0, index = " + index + ") out vec4 c; void main() { c = vec4(1); }";
      const object::Pipeline pipeline =
          compile_graphics({{Stage::Fragment, text}}, "--target " + chip, {.dual_source_blend = true});
      EXPECT_EQ(pipeline.register_value(reg::kSpiShaderColFormat), 0x44) << chip << ", source " << index;
      EXPECT_EQ(pipeline.register_value(reg::kCbShaderMask), 0xff) << chip << ", source " << index;
    }
  }
}

TEST(Registers, Rdna3OverridesTheRateWhenItBlendsOneSample) {
  constexpr auto kRgba8 = static_cast<Format>(37);
  constexpr uint32_t kEnabledWithRate2 = 5;
  const auto rate = [](const std::string& chip, const PipelineState& state) {
    return bits(compile_graphics({kWhite}, "--target " + chip, state), reg::kDbShaderControl, 25, 4);
  };
  const std::vector<ColorTarget> blended{{kRgba8}, {.format = kRgba8, .blend = true}};
  const std::vector<ColorTarget> masked{{.format = kRgba8, .write_mask = 0, .blend = true}};
  for (const char* chip : {"gfx1100", "gfx1101", "gfx1102", "gfx1103"})
    EXPECT_EQ(rate(chip, {.color_targets = blended}), kEnabledWithRate2);
  EXPECT_EQ(rate("gfx1100", {.dual_source_blend = true}), kEnabledWithRate2);
  EXPECT_EQ(rate("gfx1100", {}), 0);
  EXPECT_EQ(rate("gfx1100", {.color_targets = masked}), 0);
  EXPECT_EQ(rate("gfx1100", {.color_targets = blended, .samples = 4}), 0);
  EXPECT_EQ(rate("gfx1030", {.color_targets = blended}), 0);
}

TEST(Registers, OnlyRdnaSendsDistancesOverTheSideBus) {
  const Sources clipping{{Stage::Vertex, "void main() { gl_ClipDistance[0] = gl_VertexIndex; }"}, kWhite};
  EXPECT_EQ(bits(compile_graphics(clipping, "--target gfx900"), reg::kPaClVsOutCntl, 24), 0);
  EXPECT_EQ(bits(compile_graphics(clipping, "--target gfx1030"), reg::kPaClVsOutCntl, 24), 1);
}

TEST(Registers, VegaReusesFewerVerticesOfOddSpacing) {
  Sources sources = with_tessellation("gl_TessCoord.x");
  EXPECT_EQ(compile_graphics(sources, "--target gfx900").register_value(0x28c58), 30);
  sources[2].second.insert(0, "layout(fractional_odd_spacing) in;");
  EXPECT_EQ(compile_graphics(sources, "--target gfx900").register_value(0x28c58), 14);
}

TEST(Registers, AHullShaderAsksForNoMoreThanItReads) {
  const Sources sources = with_tessellation("gl_TessCoord.x");
  EXPECT_EQ(bits(compile_graphics(sources, "--target gfx1030"), reg::kSpiShaderPgmRsrc2Hs, 7), 0);
  EXPECT_EQ(bits(compile_graphics(sources, "--target gfx1030"), reg::kSpiShaderPgmRsrc1Hs, 28, 2), 1);
  EXPECT_EQ(bits(compile_graphics(sources, "--target gfx1100"), reg::kSpiShaderPgmRsrc1Hs, 28, 2), 0);
}

TEST(Registers, PatchIdsAreAskedFor) {
  const std::pair<Sources, uint32_t> cases[] = {{with_tessellation("gl_PrimitiveID"), 1},
                                                {with_tessellation("gl_TessCoord.x", "gl_PrimitiveID"), 1},
                                                {with_tessellation("gl_TessCoord.x"), 0}};
  for (const auto& [sources, needs_id] : cases) {
    const object::Pipeline vega = compile_graphics(sources, "--target gfx900");
    EXPECT_EQ(vega.register_value(reg::kVgtPrimitiveidEn), needs_id);
    EXPECT_EQ(vega.register_value(reg::kVgtGsMode), needs_id);
    EXPECT_EQ(bits(compile_graphics(sources, "--target gfx1030"), reg::kGeCntl, 18, 3), needs_id);
    const object::Pipeline rdna3 = compile_graphics(sources, "--target gfx1100");
    EXPECT_EQ(bits(rdna3, reg::kGeCntl, 18, 3), needs_id << 2);
    EXPECT_EQ(rdna3.register_value(reg::kVgtPrimitiveidEn), needs_id);
  }
}

TEST(Registers, Rdna4GetsItsOwnAddressesAndFields) {
  const object::Pipeline pipeline =
      compile_graphics(with_tessellation("gl_TessCoord.x", "gl_PrimitiveID"), "--target gfx1201 --wave 64");
  EXPECT_EQ(pipeline.register_value(0x28a98), 1U << 2 | 1U << 26);  // HS_EN and PRIMGEN_PASSTHRU_NO_MSG alone.
  EXPECT_EQ(pipeline.register_value(0x30908), 9 | 3 << 6);          // Patches of three points.
  EXPECT_EQ(bits(pipeline, reg::kVgtLsHsConfig, 8, 6), 0);
  EXPECT_EQ(pipeline.register_value(0xb0c4), 1 << 11);  // One parameter is exported, and one is read.
  EXPECT_EQ(pipeline.register_value(0x28854), 0xf);
  EXPECT_EQ(bits(pipeline, reg::kSpiShaderPgmRsrc1Ps, 21, 5), 0);
  for (uint32_t old : {reg::kVgtShaderStagesEn, reg::kCbShaderMask, reg::kVgtEsgsRingItemsize, reg::kSpiVsOutConfig})
    EXPECT_EQ(pipeline.register_value(old), std::nullopt) << reg::register_name(old);
}

}  // namespace
}  // namespace kiln::amd::test
