// Wavefront OBJ, through tinyobjloader. Materials are ignored.
#include <fmt/core.h>
#include <tiny_obj_loader.h>

#include <map>
#include <utility>

#include "cli/run/codecs/codecs.h"
#include "cli/run/option_values.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cli::run {
namespace {

/// A backslash continues a line, which the library does not know. Empty lines keep the numbers of those that follow.
std::string join_obj_lines(std::string_view rest) {
  std::string text, owed;
  while (!rest.empty()) {
    const std::string_view line = frontend::trim(frontend::take_line(rest));
    const bool is_continued = line.ends_with('\\') && line.find('#') == std::string_view::npos;
    text += line.substr(0, line.size() - (is_continued ? 1 : 0));
    owed += '\n';
    text += is_continued ? " " : std::exchange(owed, "");
  }
  return text;
}

/// The library takes whatever is not a number for 0, so a decimal comma or a cut line would pass unnoticed.
void check_obj_numbers(std::string_view text, const std::string& path) {
  std::string_view rest = text;
  for (size_t line = 1; !rest.empty(); ++line) {
    const std::string_view whole = frontend::take_line(rest);
    std::vector<std::string_view> words = split(whole.substr(0, whole.find('#')), " \t");
    std::erase(words, "");
    if (words.empty() || (words[0] != "v" && words[0] != "vn" && words[0] != "vt" && words[0] != "f")) continue;
    const size_t needed = words[0] == "vt" ? 1 : 3;
    if (words.size() <= needed)
      frontend::fail({path, line, text}, fmt::format("'{}' needs {} numbers or more", words[0], needed));
    for (const std::string_view word : std::span(words).subspan(1)) {
      const bool is_index = word.find_first_not_of("0123456789-/") == std::string_view::npos;
      if (words[0] == "f" ? !is_index : !Number::parse(word))
        frontend::fail({path, line, text}, fmt::format("'{}' is not a number", word));
    }
  }
}

/// An index of -1 says that the corner has no such attribute.
void copy_obj_values(const std::vector<float>& values, int index, size_t count, Vec4& into) {
  if (index == -1) return;
  if (index < 0 || static_cast<size_t>(index) >= values.size() / count)
    bad_input("the OBJ is damaged: a face has an index that no vertex has");
  std::copy_n(&values[static_cast<size_t>(index) * count], count, into.begin());
}

Vertex obj_vertex(const tinyobj::attrib_t& lists, const tinyobj::index_t& corner) {
  Vertex vertex;
  if (corner.vertex_index < 0) bad_input("the OBJ is damaged: a face has an index that no vertex has");
  copy_obj_values(lists.vertices, corner.vertex_index, 3, vertex[Attribute::Position]);
  copy_obj_values(lists.colors, corner.vertex_index, 3, vertex[Attribute::Color]);
  copy_obj_values(lists.normals, corner.normal_index, 3, vertex[Attribute::Normal]);
  copy_obj_values(lists.texcoords, corner.texcoord_index, 2, vertex[Attribute::Uv]);
  // OBJ counts v from the bottom of a picture, and Vulkan from the top.
  if (corner.texcoord_index >= 0) vertex[Attribute::Uv][1] = 1 - vertex[Attribute::Uv][1];
  return vertex;
}

}  // namespace

Mesh decode_obj(std::string_view bytes, const std::string& path) {
  const std::string text = join_obj_lines(frontend::decode_text(bytes, path));
  check_obj_numbers(text, path);
  tinyobj::ObjReader reader;
  if (!reader.ParseFromString(text, ""))
    bad_input(fmt::format("the OBJ is damaged: {}", frontend::trim(reader.Error())));
  // It only warns of these, and drops the faces that it was to cut into triangles.
  for (const char* complaint : {"out of bounds", "invalid vertex index"}) {
    if (reader.Warning().find(complaint) != std::string::npos)
      bad_input("the OBJ is damaged: a face has an index that no vertex has");
  }

  Mesh mesh;
  std::map<std::array<int, 3>, uint32_t> known;
  for (const tinyobj::shape_t& shape : reader.GetShapes()) {
    for (const tinyobj::index_t& corner : shape.mesh.indices) {
      const std::array key = {corner.vertex_index, corner.normal_index, corner.texcoord_index};
      const auto [entry, is_new] = known.emplace(key, mesh.vertices.size());
      if (is_new) mesh.vertices.push_back(obj_vertex(reader.GetAttrib(), corner));
      check_resource_size(static_cast<double>(mesh.vertices.size() * sizeof(Vertex)));
      mesh.indices.push_back(entry->second);
    }
  }
  return mesh;
}

}  // namespace kiln::cli::run
