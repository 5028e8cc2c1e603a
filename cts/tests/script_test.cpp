// The readers, layouts and checks, none of which needs a driver.
#include <gmock/gmock.h>

#include "cts/run/checks.h"
#include "cts/run/shaders.h"
#include "cts/script/readers.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

Script amber(const std::string& text) { return read_amber_script(text, "."); }

std::string error_of(const std::function<void()>& action, ErrorKind kind = ErrorKind::BadInput) {
  try {
    action();
  } catch (const Error& error) {
    return error.kind() == kind ? error.what() : "another kind of error";
  }
  return "no error";
}

/// Runs the last command of a script, an expectation, on its buffers' first contents.
Mismatch check_last(const std::string& text) {
  Script script = amber(text);
  for (Buffer& buffer : script.buffers) buffer.data.resize(buffer.size());
  const auto contents = [&](BufferId id) { return Contents{script.buffers[id], script.buffers[id].data}; };
  const auto& action = script.commands.back().action;
  if (const auto* values = std::get_if<ExpectValues>(&action)) return check_values(*values, contents(values->buffer));
  if (const auto* pixels = std::get_if<ExpectPixels>(&action)) return check_pixels(*pixels, contents(pixels->buffer));
  const auto& buffers = std::get<ExpectBuffers>(action);
  return check_buffers(buffers, contents(buffers.actual), contents(buffers.expected));
}

TEST(Layout, FollowsStd140AndStd430) {
  const std::string structs =
      "STRUCT inner\n float a\nEND\n"
      "STRUCT outer\n vec3<float> a\n int32 b\n inner c\n float[2] d\n uint8 e OFFSET 100\nEND\n";
  const struct {
    const char* type;
    std::vector<uint32_t> offsets;
    uint32_t size;
  } cases[] = {{"vec3<float>", {0, 4, 8}, 16},
               {"R32G32B32_SFLOAT", {0, 4, 8}, 12},
               {"float STD140", {0}, 4},
               {"float[] STD140", {0}, 16},
               {"mat2x2<float> STD430", {0, 4, 8, 12}, 16},
               {"mat2x2<float> STD140", {0, 4, 16, 20}, 32},
               {"mat2x3<float16>", {0, 2, 4, 8, 10, 12}, 16},
               {"outer STD430", {0, 4, 8, 12, 16, 20, 24, 100}, 112},
               {"outer STD140", {0, 4, 8, 12, 16, 32, 48, 100}, 112}};
  for (const auto& [type, offsets, size] : cases) {
    const Layout layout = amber(structs + "BUFFER b DATA_TYPE " + type + " SIZE 1 FILL 0").buffers[0].layout;
    std::vector<uint32_t> found;
    for (const Field& field : layout.fields) found.push_back(field.bit_offset / 8);
    EXPECT_EQ(found, offsets) << type;
    EXPECT_EQ(layout.size, size) << type;
  }
}

TEST(Layout, NamesVulkansFormats) {
  EXPECT_EQ(format_layout("B8G8R8A8_SRGB")->format, VK_FORMAT_B8G8R8A8_SRGB);
  EXPECT_EQ(format_layout("A2B10G10R10_SINT_PACK32")->format, VK_FORMAT_A2B10G10R10_SINT_PACK32);
  EXPECT_EQ(format_layout("R16G16B16_SFLOAT")->format, VK_FORMAT_R16G16B16_SFLOAT);
  EXPECT_EQ(format_layout("R64G64_SINT")->format, VK_FORMAT_R64G64_SINT);
  EXPECT_FALSE(format_layout("R32_UNORM"));
}

TEST(Checks, PassTheRightValueAndFailItsNeighbour) {
  const std::string image = "IMAGE b DIM_2D WIDTH 1 HEIGHT 1 FORMAT ";
  const std::string pair = "BUFFER a DATA_TYPE uint8 DATA 0 10 END\nBUFFER b DATA_TYPE uint8 DATA 0 74 END";
  const struct {
    std::string buffer;
    const char* right;
    const char* wrong;
  } cases[] = {
      {"BUFFER b DATA_TYPE uint64 DATA 0xffffffffffffffff END", "IDX 0 EQ -1", "IDX 0 EQ 18446744073709551614"},
      {"BUFFER b DATA_TYPE int8 DATA -1 END", "IDX 0 LT 0", "IDX 0 GT 0"},
      {"BUFFER b DATA_TYPE float DATA 0.1 END", "IDX 0 EQ 0.1", "IDX 0 EQ 0.10000001"},
      {"BUFFER b DATA_TYPE float DATA nan END", "IDX 0 EQ nan", "IDX 0 LE 0"},
      {"BUFFER b DATA_TYPE float DATA 5 END", "IDX 0 TOLERANCE 25% EQ 4", "IDX 0 TOLERANCE 25% EQ inf"},
      {"BUFFER b DATA_TYPE float16 DATA 1.5 END", "IDX 0 EQ 1.5", "IDX 2 EQ 0"},
      {"BUFFER b DATA_TYPE vec2<float> DATA 1 1 END", "IDX 0 TOLERANCE 0 1 EQ 1 2", "IDX 0 TOLERANCE 0 1 EQ 2 1"},
      {image + "B8G8R8A8_UNORM DATA 1 2 3 4 END", "IDX 0 0 SIZE 1 1 EQ_RGBA 3 2 1 4",
       "IDX 0 0 SIZE 1 1 EQ_RGBA 3 2 1 5"},
      {image + "R5G6B5_UNORM_PACK16 DATA 0xf800 END", "IDX 0 0 SIZE 1 1 EQ_RGB 255 0 0",
       "IDX 0 0 SIZE 2 1 EQ_RGB 255 0 0"},
      {image + "B10G11R11_UFLOAT_PACK32 DATA 0x780003c0 END", "IDX 0 0 EQ_RGB 255 0 255", "IDX 0 0 EQ_RGB 255 1 255"},
      {image + "R8_SRGB DATA 188 END", "IDX 0 0 EQ_RGB 128 0 0", "IDX 0 0 EQ_RGB 188 0 0"},
      {pair, "EQ_BUFFER b", "EQ_BUFFER a"},
      {pair, "RMSE_BUFFER a TOLERANCE 45.3", "RMSE_BUFFER a TOLERANCE 45.2"},
      {pair, "EQ_HISTOGRAM_EMD_BUFFER a TOLERANCE 0.125", "EQ_HISTOGRAM_EMD_BUFFER a TOLERANCE 0.124"}};
  for (const auto& [buffer, right, wrong] : cases) {
    EXPECT_EQ(check_last(buffer + "\nEXPECT b " + right), std::nullopt) << right;
    EXPECT_NE(check_last(buffer + "\nEXPECT b " + wrong), std::nullopt) << wrong;
  }
}

TEST(Checks, ShowExpectedAndFound) {
  EXPECT_THAT(check_last("BUFFER b DATA_TYPE int32 SIZE 3 SERIES_FROM 5 INC_BY -4\nEXPECT b IDX 4 EQ 1 7"),
              Optional(HasSubstr("at byte 8: expected 7, found -3")));
}

TEST(AmberScript, NamesTheLineAndCauseOfAMistake) {
  const std::pair<const char*, const char*> cases[] = {
      {"\nFROB", "line 2: unknown command 'FROB'"},
      {"SHADER compute s GLSL\nvoid main() {}\n", "line 2: no END"},
      {"BUFFER b DATA_TYPE int32 DATA 1.5 END", "must be an integer"},
      {"BUFFER b DATA_TYPE int32 DATA 1", "expected END before the end of the text"},
      {"BUFFER b DATA_TYPE vec5<float> SIZE 1 FILL 0", "unknown data type 'vec5<float>'"},
      {"BUFFER b DATA_TYPE double SIZE 4000000000 FILL 0", "over the limit"},
      {"STRUCT s\n float[4096] a\nEND\nBUFFER b DATA_TYPE s[4096] SIZE 1 FILL 0", "too large"},
      {"BUFFER b FORMAT R8_UINT\nBUFFER b FORMAT R8_UINT", "line 2: 'b' is declared twice"},
      {"BUFFER b FORMAT R8_UINT \\\n extra", "line 2: expected the end of the line, found 'extra'"},
      {"PIPELINE compute p\n ATTACH s\nEND", "line 2: unknown shader 's'"},
      {"PIPELINE graphics p\nEND\nRUN p DRAW_ARRAY AS POINT_LIST INDEXED", "no INDEX_DATA"},
      {"BUFFER b DATA_TYPE uint32 SIZE 2 FILL 0\nADDRESS b IDX 4 OF b", "line 2: the address does not fit"},
      {"BUFFER b FORMAT R8_UINT\nEXPECT b IDX 0 EQ", "expected a number"}};
  for (const auto& [text, message] : cases)
    EXPECT_THAT(error_of([&, text = text] { amber(text); }), HasSubstr(message));
  EXPECT_EQ(error_of([] { amber("SHADER compute s HLSL\nEND"); }, ErrorKind::Unsupported), "HLSL is not supported");
}

TEST(AmberScript, ReadsHexadecimalShadersAndPictures) {
  EXPECT_EQ(amber("SHADER compute s SPIRV-HEX\n0x03 0x02 23 7\nEND").shaders[0].source, "\x03\x02\x23\x07");
  EXPECT_EQ(read_vk_script("[compute shader binary]\n7230203 41").shaders[0].source,
            std::string("\x03\x02\x23\x07\x41\0\0\0", 8));
  write_png(::testing::TempDir() + "two.png", {2, 1, {1, 2, 3, 255, 5, 6, 7, 8}});
  const Script script = read_amber_script("BUFFER b FORMAT R8G8B8A8_UNORM FILE PNG two.png", ::testing::TempDir());
  EXPECT_THAT(script.buffers[0].data, ElementsAre(1, 2, 3, 255, 5, 6, 7, 8));
  EXPECT_EQ(script.buffers[0].extent.width, 2);
}

TEST(VkScript, SizesABufferInElementsOfItsFirstType) {
  const Script script = read_vk_script("[test]\nssbo 1:2 3\nprobe ssbo vec2 1:2 0 == 0 0\nssbo 4 5");
  EXPECT_EQ(script.buffers[1].size(), 24);
  EXPECT_EQ(script.buffers[2].size(), 5);
  EXPECT_EQ(error_of([] { read_vk_script("[require]\n\n[test]\nclear\nfrob"); }), "line 5: unknown command 'frob'");
  EXPECT_THAT(error_of([] { read_vk_script("text"); }), HasSubstr("neither AmberScript"));
}

TEST(ShaderLibrary, MakesATestForEachStageOfASharedSource) {
  const auto tests = read_shader_library("group a \"A\"\ncase b\nboth \"\"\n${X}\n\"\"\nend\nend");
  ASSERT_EQ(tests.size(), 2);
  EXPECT_EQ(tests[0].name, "a.b_vertex");
  EXPECT_EQ(tests[1].name, "a.b_fragment");
  EXPECT_EQ(error_of(tests[0].build), "unknown placeholder ${X}");
}

TEST(Shaders, GetTheLowestVersionThatBuildsAndNameTheirFeatures) {
  const auto compile = [](const std::string& body) {
    return compile_shader({"s", VK_SHADER_STAGE_COMPUTE_BIT, Language::Glsl, "#version 450\n" + body});
  };
  EXPECT_EQ(compile("void main() {}")[1], 0x10000);
  const Words voting = compile("#extension GL_KHR_shader_subgroup_vote : require\nvoid main() { subgroupAll(true); }");
  EXPECT_EQ(voting[1], 0x10300);
  Requirements requirements;
  add_module_requirements(voting, requirements);
  EXPECT_THAT(requirements.features,
              ElementsAre("SubgroupSupportedOperations.basic", "SubgroupSupportedOperations.vote"));
  EXPECT_THAT(error_of([&] { compile("void main() { x; }"); }), HasSubstr("s:2: error"));
}

}  // namespace
}  // namespace kiln::cts
