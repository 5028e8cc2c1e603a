// The two sides of the rasteriser, compiled apart and drawn together.
#include "ir/diagnostic.h"
#include "isa/amd/abi/tests/graphics.h"

namespace kiln::amd::test {
namespace {

/// Both triangles cover the one pixel, so it shows the second.
std::string vertex_shader(const std::string& outputs, const std::string& statements) {
  return outputs + "\nvoid main() { int n = gl_VertexIndex % 3;" +
         "gl_Position = vec4(n == 1 ? 3 : -1, n == 2 ? 3 : -1, 0, 1);" + statements + "}";
}

std::string fragment_shader(const std::string& inputs, const std::string& color) {
  return inputs + "\nlayout(location = 0) out uvec4 color; void main() { color = uvec4(" + color + "); }";
}

struct Reader {
  std::string inputs;
  std::string color;
  Texel expected;
};

/// One file of the stages before the rasteriser serves all the fragment shaders.
void expect_readers(const Sources& writer, const std::vector<Reader>& readers, size_t layer = 0) {
  for (const char* options : {"--target gfx900", "--target gfx1030 --wave 32", "--target gfx1030 --wave 64 -O0",
                              "--target gfx1100 --wave 32", "--target gfx1100 --wave 64"}) {
    std::array<object::Pipeline, 2> parts{compile_graphics(writer, options)};
    for (const Reader& reader : readers) {
      SCOPED_TRACE(std::string(options) + ": " + reader.color);
      parts[1] = compile_graphics({{Stage::Fragment, fragment_shader(reader.inputs, reader.color)}}, options);
      EXPECT_EQ(draw_two_triangles(parts)[layer], reader.expected);
    }
  }
}

TEST(Unlinked, AFragmentShaderReadsAnySubsetOfTheLocations) {
  const std::string writer = vertex_shader(R"(
      layout(location = 0) out vec3 normal;
      layout(location = 1) out vec2 uv;
      layout(location = 2) out vec4 unwritten;
      layout(location = 5, component = 1) flat out uint second;
      layout(location = 5, component = 3) flat out uint fourth;
      layout(location = 7) flat out u64vec3 wide;
      layout(location = 15) out f16vec2 halves;
      layout(location = 16) flat out int16_t narrow;
      layout(location = 24) out float slope;)",
                                           R"(
      normal = vec3(1); uv = vec2(2, 3); second = 4; fourth = 5; wide = u64vec3(6, 7, 8ul << 32 | 9ul);
      halves = f16vec2(10, 11); narrow = int16_t(12); slope = 52 * float(n == 1);)");
  expect_readers({{Stage::Vertex, writer}},
                 {{"layout(location = 1) in vec2 uv;", "uv, 0, 1", {2, 3, 0, 1}},
                  {"layout(location = 0) in vec3 unread; layout(location = 5, component = 3) flat in uint fourth;",
                   "fourth",
                   {5, 5, 5, 5}},
                  {"layout(location = 7) flat in u64vec3 wide;", "wide, wide.z >> 32", {6, 7, 9, 8}},
                  {"layout(location = 15) in f16vec2 halves; layout(location = 16) flat in int16_t narrow;"
                   "layout(location = 24) in float slope;",
                   "halves, narrow, round(slope)",
                   {10, 11, 12, 13}}});
}

TEST(Unlinked, AllLocationsTravelAtOnce) {
  std::string stores;
  for (int n = 0; n < 32; ++n) stores += "a[" + std::to_string(n) + "] = " + std::to_string(100 + n) + ";";
  const std::string writer = vertex_shader("layout(location = 0) flat out uint a[32];", stores);
  expect_readers({{Stage::Vertex, writer}},
                 {{"layout(location = 0) flat in uint a[32];", "a[0], a[16], a[30], a[31]", {100, 116, 130, 131}},
                  {"layout(location = 27) flat in uint a;", "a", {127, 127, 127, 127}}});
}

TEST(Unlinked, BuiltInsThatNoShaderWritesHaveTheirValues) {
  expect_readers({{Stage::Vertex, vertex_shader("", "")}},
                 {{"", "gl_PrimitiveID, gl_Layer, gl_ViewportIndex, 7", {1, 0, 0, 7}}});
}

TEST(Unlinked, WrittenBuiltInsArrive) {
  const std::string writer =
      vertex_shader("out float gl_ClipDistance[5]; out float gl_CullDistance[2]; layout(location = 26) out float last;",
                    R"(gl_Layer = 1; gl_ViewportIndex = 1; last = 9; gl_CullDistance = float[](7, 8);
                       gl_ClipDistance = float[](2, 3, 4, 5, 6);)");
  expect_readers({{Stage::Vertex, writer}},
                 {{"", "gl_Layer, gl_ViewportIndex, gl_PrimitiveID, 0", {1, 1, 1, 0}},
                  {"in float gl_ClipDistance[5];", "gl_ClipDistance[1], gl_ClipDistance[4], 0, 0", {3, 6, 0, 0}},
                  {"in float gl_CullDistance[2]; layout(location = 26) in float last;",
                   "gl_CullDistance[0], gl_CullDistance[1], last, gl_Layer",
                   {7, 8, 9, 1}}},
                 1);
}

TEST(Unlinked, AGeometryShaderFitsToo) {
  const std::string geometry = R"(
      layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
      layout(location = 0) out float skipped; layout(location = 3) out float value;
      void main() { for (int i = 0; i < 3; ++i) {
        gl_Position = gl_in[i].gl_Position; gl_PrimitiveID = 40 + gl_PrimitiveIDIn; gl_Layer = 1;
        skipped = 2; value = 3; EmitVertex(); } })";
  expect_readers(
      {{Stage::Vertex, vertex_shader("", "")}, {Stage::Geometry, geometry}},
      {{"layout(location = 3) in float value;", "value, gl_PrimitiveID, gl_Layer, gl_ViewportIndex", {3, 41, 1, 0}}},
      1);
}

TEST(Unlinked, TwoInputsInOneParameterAreRefused) {
  const std::string reader = fragment_shader("layout(location = 31) flat in uint a;", "a + gl_PrimitiveID");
  EXPECT_THAT(
      [&] {
        compile_graphics({{Stage::Fragment, reader}}, "");
      },
      testing::ThrowsMessage<Error>(testing::HasSubstr("both location 31 and PrimitiveId")));
}

}  // namespace
}  // namespace kiln::amd::test
