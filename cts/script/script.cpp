// What the readers of the three formats share.
#include "cts/script/script.h"

#include <fmt/core.h>

#include <charconv>
#include <cstring>

#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

Draw draw_positions(Script& script, PipelineId pipeline, VkPrimitiveTopology topology, std::span<const float> xy) {
  Buffer buffer{"positions", *format_layout("R32G32_SFLOAT"), Bytes(xy.size_bytes()), xy.size() / 2};
  std::memcpy(buffer.data.data(), xy.data(), xy.size_bytes());
  return {pipeline, topology, script.add(std::move(buffer)), false, 0, static_cast<uint32_t>(xy.size() / 2)};
}

}  // namespace

void Buffer::set_extent(VkExtent3D texels) {
  check_size(1.0 * texels.width * texels.height * texels.depth * layout.size);
  extent = texels;
  elements = size_t{texels.width} * texels.height * texels.depth * layers;
  if (elements == 0) bad_input(fmt::format("the image '{}' has no texels", name));
}

BufferId Script::add(Buffer buffer) {
  buffers.push_back(std::move(buffer));
  return static_cast<BufferId>(buffers.size() - 1);
}

void Script::size_attachments(const Pipeline& pipeline) {
  const auto [width, height] = pipeline.size;
  for (const auto& [location, color] : pipeline.colors) {
    if (color.mip_level >= std::min(buffers[color.buffer].mip_levels, 16u)) {
      bad_input(fmt::format("'{}' has no mip level {}", buffers[color.buffer].name, color.mip_level));
    }
    buffers[color.buffer].set_extent({width << color.mip_level, height << color.mip_level, 1});
  }
  for (BufferId resolve : pipeline.resolves) buffers[resolve].set_extent({width, height, 1});
  if (pipeline.depth_stencil) buffers[*pipeline.depth_stencil].set_extent({width, height, 1});
}

Rectangle Rectangle::from_pixels(VkExtent2D size) const {
  const auto across = static_cast<float>(size.width);
  const auto down = static_cast<float>(size.height);
  return {x / across * 2 - 1, y / down * 2 - 1, width / across * 2, height / down * 2};
}

// The order of vertices is Amber's, on which scripts that use facing or gl_VertexIndex depend.
Draw draw_rectangle(Script& script, PipelineId pipeline, Rectangle area) {
  const float right = area.x + area.width;
  const float bottom = area.y + area.height;
  const float strip[] = {area.x, bottom, area.x, area.y, right, bottom, right, area.y};
  return draw_positions(script, pipeline, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, strip);
}

Draw draw_grid(Script& script, PipelineId pipeline, Rectangle area, uint32_t columns, uint32_t rows) {
  if (columns == 0 || rows == 0) bad_input("the grid has no cells");
  check_size(12.0 * sizeof(float) * columns * rows);
  const auto x = [&](uint32_t i) { return area.x + area.width / static_cast<float>(columns) * static_cast<float>(i); };
  const auto y = [&](uint32_t j) { return area.y + area.height / static_cast<float>(rows) * static_cast<float>(j); };
  std::vector<float> list;
  for (uint32_t j = 0; j < rows; ++j) {
    for (uint32_t i = 0; i < columns; ++i) {
      list.insert(list.end(), {x(i + 1), y(j + 1), x(i), y(j + 1), x(i), y(j)});
      list.insert(list.end(), {x(i + 1), y(j + 1), x(i), y(j), x(i + 1), y(j)});
    }
  }
  return draw_positions(script, pipeline, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, list);
}

// Version 430 has no gl_CullDistance, so that gl_PerVertex matches that of the scripts' later stages.
Shader passthrough_shader(std::string name) {
  return {std::move(name), VK_SHADER_STAGE_VERTEX_BIT, Language::Glsl,
          "#version 430\nlayout(location = 0) in vec4 position;\nvoid main() { gl_Position = position; }\n"};
}

std::string decode_hex_shader(std::string_view text, uint32_t first_line) {
  std::string bytes;
  for (Tokens tokens(text, first_line); tokens.skip_lines();) {
    const std::string_view word = tokens.word();
    const std::string_view digits = word.substr(word.starts_with("0x") ? 2 : 0);
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
    if (error != std::errc() || end != digits.end()) tokens.fail_unknown("hexadecimal number", word);
    // VkRunner writes whole words where Amber writes bytes; the magic number tells which.
    const bool whole_words = bytes.empty() ? value > 0xff : text.find("7230203") != std::string_view::npos;
    bytes.append(reinterpret_cast<const char*>(&value), whole_words ? 4 : 1);
  }
  return bytes;
}

std::vector<Tolerance> read_tolerances(Tokens& tokens) {
  std::vector<Tolerance> tolerances;
  for (std::string_view word = tokens.peek(); !word.empty(); word = tokens.peek()) {
    const bool is_percent = word.ends_with('%');
    const std::optional<Number> amount = Number::parse(word.substr(0, word.size() - is_percent));
    if (!amount) break;
    tokens.word();
    tolerances.push_back({amount->real, is_percent || tokens.accept("%")});
  }
  if (tolerances.empty() || tolerances.size() > 4) tokens.fail("expected one to four tolerances");
  return tolerances;
}

void check_size(double bytes) {
  if (bytes > 0x1p30) bad_input(fmt::format("a buffer of {:.0f} bytes is over the limit of 1 GiB", bytes));
}

}  // namespace kiln::cts
