// Each stage's inputs and outputs.
#include "ir/diagnostic.h"
#include "isa/amd/lower/tests/lowered.h"

namespace kiln::amd::lowering_test {
namespace {

const std::string kVertexShader = R"(
  shader vert
  input 0 0x3 float
  %x = load_input component=1
  store_output %x slot=32
  store_output %x slot=0
  store_output %x slot=1)";

TEST(ComputeInputs, LocalIdsShareARegisterOnRdna3) {
  const std::string text =
      "workgroup_size 8 8 1\n%y = load_builtin builtin=local_invocation_id component=1\n"
      "store_shared 0, %y align=2";
  EXPECT_THAT(lowered(text), HasSubstr("vector_argument register=1 width=3"));
  EXPECT_THAT(lowered(text, {.chip = "gfx1100"}), HasSubstr("ubfe %0, 10, 3"));
}

TEST(ComputeInputs, GroupIdsComeInTrapRegistersOnRdna4) {
  const std::string y = "%y = load_builtin builtin=workgroup_id component=1\nstore_shared 0, %y align=2\n";
  const std::string z = "%z = load_builtin builtin=workgroup_id component=2\nstore_shared 4, %z align=2\n";
  EXPECT_THAT(lowered(y, {.chip = "gfx1201"}), HasSubstr("scalar_argument register=115\nstore_shared 0, %0"));
  EXPECT_THAT(lowered(y + z, {.chip = "gfx1201"}), ContainsRegex("register=115\n.*(65535|0xffff|0, 16)"));
}

TEST(VertexInputs, AreConvertedOnlyIfTheirFormatIsNarrow) {
  EXPECT_THAT(lowered(kVertexShader), ContainsRegex("load_record %[0-9]+, %[0-9]+ offset=4\n"));
  constexpr Format kR8G8Unorm{16};
  Surroundings around;
  around.state.vertex_attributes = std::vector{VertexAttribute{.format = kR8G8Unorm, .offset = 6}};
  EXPECT_THAT(lowered(kVertexShader, around), ContainsRegex("load_formatted %[0-9]+, %[0-9]+ offset=7 "));
}

TEST(VertexExports, HoldThePositionAndWhatTheFragmentShaderReads) {
  const std::string low = lowered(kVertexShader, {.chip = "gfx900"});
  EXPECT_THAT(low, ContainsRegex("export %[0-9]+, 0, 0, 1.0 to=12 done\nexport %[0-9]+ to=32\n"));
  EXPECT_EQ(occurrences(low, "export"), 2);
}

TEST(VertexExports, IncludeThePrimitiveUnderNggAndGoThroughARingOnRdna3) {
  EXPECT_THAT(lowered(kVertexShader), ContainsRegex("message.* to=20 done.* to=12 done.* to=32"));
  const std::string low = lowered(kVertexShader, {.chip = "gfx1100"});
  EXPECT_THAT(low, ContainsRegex("store_record.*barrier stores.* to=12 done"));
  EXPECT_THAT(low, Not(HasSubstr("to=32")));
}

TEST(VertexExports, DoNotWaitForTheRingOnRdna4) {
  EXPECT_THAT(lowered(kVertexShader, {.chip = "gfx1151"}), HasSubstr("barrier stores"));
  EXPECT_THAT(lowered(kVertexShader, {.chip = "gfx1201"}), Not(HasSubstr("barrier stores")));
}

TEST(PixelInputs, AreNumberedWithoutGaps) {
  const std::string low = lowered(R"(
    shader frag
    %weights:32x2 = barycentric
    %smooth = interpolate %weights slot=3
    %flat = load_input slot=7 component=2
    store_output %smooth
    store_output %flat component=1)");
  EXPECT_THAT(low, ContainsRegex("attribute %[0-9]+, %[0-9]+\n"));
  EXPECT_THAT(low, HasSubstr("attribute slot=1 component=2\n"));
}

TEST(PixelExports, PackFloatsAndEndWithTheLastOne) {
  EXPECT_THAT(lowered("shader frag\nstore_output 0.5\nstore_output 0.25 slot=42"),
              ContainsRegex("export 0.25 to=8\n.* compressed done\n"));
  EXPECT_EQ(lowered("shader frag\noutput 0 0x1 unsigned\nstore_output 5"), "export 5, 0, 0, 0 done\n");
  EXPECT_EQ(lowered("shader frag"), "export to=9 done\n");
}

TEST(Tessellation, InputsPassThroughLdsAndNeighbouringOutputsShareAStore) {
  const std::string control = R"(
    shader tesc
    output_vertices 3
    %id = load_builtin builtin=invocation_id
    %x = load_arrayed_input %id
    store_arrayed_output %id, _, %x
    store_arrayed_output %id, _, 5 component=1
    store_arrayed_output %id, _, 6 slot=9)";
  const std::string triangles = "shader tese\nmodes 8\n";
  const std::string evaluation = triangles + R"(
    %x = load_arrayed_input 0
    %y = load_arrayed_input 0 component=1
    store_output %x slot=32
    store_output %y slot=32 component=1)";
  const std::string hull = lowered_program({kVertexShader, control, evaluation}, {.count = 2});
  EXPECT_THAT(hull, ContainsRegex("store_shared.*barrier workgroup.*load_shared.*32x2 = vec %[0-9]+, 5\n"));
  // One store is for the two words that are read, and one for the levels.
  EXPECT_EQ(occurrences(hull, "store_buffer"), 2);
  EXPECT_EQ(occurrences(hull, "feeds_tessellator"), 1);
  EXPECT_EQ(occurrences(lowered_program({kVertexShader, control, evaluation}, {.first = 2}), "load_buffer"), 2);
}

TEST(Tessellation, IsRefusedInOtherPipelines) {
  EXPECT_THROW(lowered("shader tese"), Error);
  EXPECT_THROW(lowered("store_arrayed_output 0, _, 1"), Error);
  EXPECT_THROW(lowered("shader vert\n%n = load_builtin builtin=patch_vertices\nstore_output %n"), Error);
  EXPECT_THROW(lowered("%n = load_builtin builtin=tess_coord\nstore_shared 0, %n"), Error);
}

TEST(Geometry, EmitsToLdsUnderNggAndToARingWithout) {
  const std::string points_to_points = "shader geom\nmodes 129\n";
  const std::string geometry = points_to_points + R"(
    output_vertices 1
    %x = load_arrayed_input 0
    store_arrayed_output 0, _, %x slot=32
    store_arrayed_output 0, _, 0 slot=47)";
  const std::string ngg = lowered_program({kVertexShader, geometry}, {.count = 2});
  EXPECT_THAT(ngg, ContainsRegex(" to=20 done.* to=12 done"));
  EXPECT_THAT(ngg, Not(HasSubstr("store_buffer")));
  const std::string legacy = lowered_program({kVertexShader, geometry}, {.chip = "gfx900", .count = 2});
  EXPECT_THAT(legacy, ContainsRegex("store_buffer.*message.*barrier stores.*message"));
  EXPECT_THAT(legacy, Not(HasSubstr("export")));
}

}  // namespace
}  // namespace kiln::amd::lowering_test
