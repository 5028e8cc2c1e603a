#include "cli/run/inputs/full_screen.h"

#include <fmt/format.h>

#include <bit>

#include "frontend/frontend.h"

namespace kiln::cli::run {
namespace {

/// By Attribute.
constexpr std::array<std::string_view, kAttributeNames.size()> kScreenAttributes = {
    "vec4(2 * uv - 1, 0, 1)", "vec4(0, 0, 1, 0)", "vec4(1, 0, 0, 1)", "vec4(0, 1, 0, 0)",
    "vec4(uv, 0, 1)",         "vec4(1)",          "vec4(0)",          "vec4(1, 0, 0, 0)"};

// This order of the corners makes the triangle face the front.
constexpr std::string_view kFullScreenSource = R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
{}
void main() {{
  vec2 uv = 2 * vec2(gl_VertexIndex >> 1, gl_VertexIndex & 1);
  gl_Position = vec4(2 * uv - 1, 0.5, 1);
{}}}
)";

/// By its bits, since GLSL has no way to write an infinity or a NaN.
std::string glsl_literal(const Field& scalar, const Number& number) {
  if (scalar.is_float() && scalar.bits == 64)
    return fmt::format("uint64BitsToDouble({}ul)", std::bit_cast<uint64_t>(number.real));
  if (scalar.is_float())
    return fmt::format("uintBitsToFloat({}u)", std::bit_cast<uint32_t>(static_cast<float>(number.real)));
  return scalar.bits == 64 ? fmt::format("{}ul", number.integer)
                           : fmt::format("{}u", static_cast<uint32_t>(number.integer));
}

}  // namespace

Shader full_screen_shader(std::span<const Feed> feeds) {
  std::string declarations, statements;
  for (const Feed& feed : feeds) {
    if (feed.file) feed.file->blame([] { bad_input("without a vertex shader, an input takes only --set"); });
    auto next = feed.constant.begin();
    for (const Channel& channel : feed.input->channels) {
      const std::string name = fmt::format("out{}_{}", channel.location, channel.component);
      const std::string type = glsl_name(channel.type);
      const std::string component = channel.component != 0 ? fmt::format(", component = {}", channel.component) : "";
      declarations += fmt::format("layout(location = {}{}) out {} {};\n", channel.location, component, type, name);
      std::vector<std::string> values;
      if (feed.attribute) values.emplace_back(kScreenAttributes[static_cast<size_t>(*feed.attribute)]);
      for (uint32_t row = 0; !feed.attribute && row < channel.type.rows; ++row)
        values.push_back(glsl_literal(channel.type.scalar, *next++));
      statements += fmt::format("  {} = {}({});\n", name, type, fmt::join(values, ", "));
    }
  }
  const std::string name = "<full-screen triangle>";
  const std::string source = fmt::format(kFullScreenSource, declarations, statements);
  return {Stage::Vertex, frontend::compile_glsl(source, name, Stage::Vertex).words, "main", name, true};
}

}  // namespace kiln::cli::run
