// glTF, through TinyGLTF: the triangles of the default scene, each moved to where its node is. The library checks
// no index or length, so all of them are checked here.
#include <Imath/ImathMatrix.h>
#include <Imath/ImathQuat.h>
#include <fmt/core.h>
#include <tiny_gltf.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "cli/input/shader_file.h"
#include "cli/run/codecs/codecs.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cli::run {
namespace {

constexpr auto kGltfAttributes = std::to_array<std::pair<const char*, Attribute>>({
    {"POSITION", Attribute::Position},
    {"NORMAL", Attribute::Normal},
    {"TANGENT", Attribute::Tangent},
    {"TEXCOORD_0", Attribute::Uv},
    {"COLOR_0", Attribute::Color},
    {"JOINTS_0", Attribute::Joints},
    {"WEIGHTS_0", Attribute::Weights},
});

[[noreturn]] void fail_gltf(std::string_view cause) { bad_input(fmt::format("the glTF is damaged: {}", cause)); }

template <class Item>
const Item& item_of(const std::vector<Item>& items, int index, std::string_view what) {
  if (index < 0 || static_cast<size_t>(index) >= items.size()) fail_gltf(fmt::format("it has no {} {}", what, index));
  return items[static_cast<size_t>(index)];
}

Field gltf_scalar(int component_type, bool is_normalized) {
  const Numeric with_sign = is_normalized ? Numeric::Snorm : Numeric::Sint;
  const Numeric without_sign = is_normalized ? Numeric::Unorm : Numeric::Uint;
  switch (component_type) {
    case TINYGLTF_COMPONENT_TYPE_BYTE: return {0, 8, with_sign};
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE: return {0, 8, without_sign};
    case TINYGLTF_COMPONENT_TYPE_SHORT: return {0, 16, with_sign};
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT: return {0, 16, without_sign};
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT: return {0, 32, without_sign};
    case TINYGLTF_COMPONENT_TYPE_FLOAT: return kFloat;
    default: fail_gltf(fmt::format("{} is no component type", component_type));
  }
}

/// Imath multiplies row vectors from the left, so its rows are glTF's columns.
Imath::M44d transform_of(const tinygltf::Node& node) {
  Imath::M44d matrix;
  if (node.matrix.size() == 16) std::ranges::copy(node.matrix, matrix.getValue());
  if (node.scale.size() == 3) matrix.setScale(Imath::V3d(node.scale[0], node.scale[1], node.scale[2]));
  if (const auto& turn = node.rotation; turn.size() == 4)
    matrix *= Imath::Quatd(turn[3], turn[0], turn[1], turn[2]).toMatrix44();
  if (const auto& move = node.translation; move.size() == 3)
    matrix *= Imath::M44d().setTranslation(Imath::V3d(move[0], move[1], move[2]));
  return matrix;
}

void transform(Vec4& value, const Imath::M44d& matrix, bool is_point) {
  const Imath::V4d moved = Imath::V4d(value[0], value[1], value[2], is_point ? 1 : 0) * matrix;
  Imath::V3d result(moved.x, moved.y, moved.z);
  if (!is_point) result.normalize();
  for (int axis = 0; axis < 3; ++axis) value[static_cast<size_t>(axis)] = static_cast<float>(result[axis]);
}

class GltfReader {
 public:
  explicit GltfReader(const tinygltf::Model& model) : model_(model) {}

  Mesh read() {
    if (model_.scenes.empty()) {
      for (const tinygltf::Mesh& mesh : model_.meshes) add_mesh(mesh, {});
      return std::move(mesh_);
    }
    std::vector<std::pair<int, Imath::M44d>> pending;
    const auto add_nodes = [&](const std::vector<int>& nodes, const Imath::M44d& parent) {
      for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) pending.emplace_back(*node, parent);
    };
    add_nodes(item_of(model_.scenes, std::max(model_.defaultScene, 0), "scene").nodes, {});
    for (std::set<int> seen; !pending.empty();) {
      const auto [index, parent] = pending.back();
      pending.pop_back();
      if (!seen.insert(index).second) fail_gltf(fmt::format("node {} is in the scene twice", index));
      const tinygltf::Node& node = item_of(model_.nodes, index, "node");
      const Imath::M44d world = transform_of(node) * parent;
      // A skinned mesh is placed by its joints alone.
      if (node.mesh >= 0) add_mesh(item_of(model_.meshes, node.mesh, "mesh"), node.skin >= 0 ? Imath::M44d() : world);
      add_nodes(node.children, world);
    }
    return std::move(mesh_);
  }

 private:
  /// The components of all elements, one after the other.
  std::vector<double> read_view(int index, size_t offset, size_t count, size_t components, Field scalar) const {
    const tinygltf::BufferView& view = item_of(model_.bufferViews, index, "buffer view");
    const Bytes& bytes = item_of(model_.buffers, view.buffer, "buffer").data;
    const size_t size = scalar.bits / 8;
    const size_t stride = view.byteStride != 0 ? view.byteStride : components * size;
    const bool is_view_whole = view.byteOffset <= bytes.size() && view.byteLength <= bytes.size() - view.byteOffset;
    if (!is_view_whole || count == 0 || count > view.byteLength || offset > view.byteLength ||
        (count - 1) * stride + components * size > view.byteLength - offset) {
      fail_gltf(fmt::format("an accessor does not fit buffer view {}, or that its buffer", index));
    }
    std::vector<double> values(count * components);
    for (size_t i = 0; i < values.size(); ++i)
      values[i] =
          scalar.load_scaled(&bytes[view.byteOffset + offset + i / components * stride + i % components * size]);
    return values;
  }

  static size_t components_of(const tinygltf::Accessor& accessor) {
    const int count = tinygltf::GetNumComponentsInType(static_cast<uint32_t>(accessor.type));
    if (count < 1 || count > 4) fail_gltf("an attribute is neither a scalar nor a vector");
    return static_cast<size_t>(count);
  }

  std::vector<double> read_accessor(const tinygltf::Accessor& accessor) const {
    const size_t width = components_of(accessor);
    const Field scalar = gltf_scalar(accessor.componentType, accessor.normalized);
    check_resource_size(static_cast<double>(accessor.count) * static_cast<double>(width * sizeof(double)));
    std::vector<double> values =
        accessor.bufferView < 0 ? std::vector<double>(accessor.count * width)
                                : read_view(accessor.bufferView, accessor.byteOffset, accessor.count, width, scalar);
    const auto& sparse = accessor.sparse;
    if (!sparse.isSparse) return values;
    const auto count = static_cast<size_t>(sparse.count);
    const std::vector<double> places =
        read_view(sparse.indices.bufferView, static_cast<size_t>(sparse.indices.byteOffset), count, 1,
                  gltf_scalar(sparse.indices.componentType, false));
    const std::vector<double> changed =
        read_view(sparse.values.bufferView, static_cast<size_t>(sparse.values.byteOffset), count, width, scalar);
    for (size_t i = 0; i < count; ++i)
      std::copy_n(&changed[i * width], width, &values[checked_index(places[i], accessor.count) * width]);
    return values;
  }

  static size_t checked_index(double index, size_t count) {
    if (!(index >= 0 && index < static_cast<double>(count))) fail_gltf("it has an index that no vertex has");
    return static_cast<size_t>(index);
  }

  std::span<Vertex> add_vertices(const tinygltf::Primitive& primitive) {
    const size_t first = mesh_.vertices.size();
    const size_t count = item_of(model_.accessors, primitive.attributes.at("POSITION"), "accessor").count;
    check_resource_size((static_cast<double>(first) + static_cast<double>(count)) * sizeof(Vertex));
    mesh_.vertices.resize(first + count);
    for (const auto& [name, attribute] : kGltfAttributes) {
      if (!primitive.attributes.contains(name)) continue;
      const tinygltf::Accessor& accessor = item_of(model_.accessors, primitive.attributes.at(name), "accessor");
      if (accessor.count != count) fail_gltf(fmt::format("{} and POSITION differ in length", name));
      const size_t width = components_of(accessor);
      const std::vector<double> values = read_accessor(accessor);
      for (size_t i = 0; i < values.size(); ++i)
        mesh_.vertices[first + i / width][attribute][i % width] = static_cast<float>(values[i]);
    }
    return std::span(mesh_.vertices).subspan(first);
  }

  void add_triangles(const tinygltf::Primitive& primitive, size_t count, bool is_mirrored) {
    std::vector<double> order(count);
    std::iota(order.begin(), order.end(), 0.0);
    if (primitive.indices >= 0) order = read_accessor(item_of(model_.accessors, primitive.indices, "accessor"));
    check_resource_size(static_cast<double>(mesh_.indices.size() + order.size()) * sizeof(uint32_t));
    const size_t first = mesh_.vertices.size() - count;
    for (size_t at = 0; at + 2 < order.size(); at += primitive.mode == TINYGLTF_MODE_TRIANGLES ? 3 : 1) {
      std::array corners = {primitive.mode == TINYGLTF_MODE_TRIANGLE_FAN ? 0 : at, at + 1, at + 2};
      const bool is_odd_of_strip = primitive.mode == TINYGLTF_MODE_TRIANGLE_STRIP && at % 2 == 1;
      if (is_odd_of_strip != is_mirrored) std::swap(corners[1], corners[2]);
      for (const size_t corner : corners)
        mesh_.indices.push_back(static_cast<uint32_t>(first + checked_index(order[corner], count)));
    }
  }

  void add_mesh(const tinygltf::Mesh& mesh, const Imath::M44d& world) {
    const Imath::M44d for_normals = world.inverse().transposed();
    const bool is_mirrored = world.determinant() < 0;
    for (const tinygltf::Primitive& primitive : mesh.primitives) {
      if (primitive.mode < TINYGLTF_MODE_TRIANGLES || !primitive.attributes.contains("POSITION")) continue;
      const std::span<Vertex> vertices = add_vertices(primitive);
      for (Vertex& vertex : vertices) {
        transform(vertex[Attribute::Position], world, true);
        transform(vertex[Attribute::Normal], for_normals, false);
        transform(vertex[Attribute::Tangent], world, false);
        if (is_mirrored) vertex[Attribute::Tangent][3] *= -1;
      }
      add_triangles(primitive, vertices.size(), is_mirrored);
    }
  }

  const tinygltf::Model& model_;
  Mesh mesh_;
};

/// Reads the files that a glTF refers to, within the limit on any file, and lists them.
bool read_for_gltf(Bytes* bytes, std::string* cause, const std::string& path, void* files) try {
  const std::string contents = frontend::read_file(path);
  bytes->assign(contents.begin(), contents.end());
  static_cast<std::vector<std::string>*>(files)->push_back(path);
  return true;
} catch (const Error& error) {
  if (cause != nullptr) *cause += error.what();
  return false;
}

}  // namespace

Mesh decode_gltf(std::string_view bytes, const std::string& path) {
  std::vector<std::string> files;
  tinygltf::TinyGLTF loader;
  loader.SetImageLoader([](auto...) { return true; }, nullptr);
  loader.SetFsCallbacks(
      {tinygltf::FileExists, tinygltf::ExpandFilePath, read_for_gltf, tinygltf::WriteWholeFile, &files});
  tinygltf::Model model;
  std::string error, warning;
  const std::string folder(folder_of(path));
  const bool is_binary = bytes.starts_with("glTF");
  const std::string text = is_binary ? "" : frontend::decode_text(bytes, path);
  const bool is_loaded =
      is_binary ? loader.LoadBinaryFromMemory(&model, &error, &warning, reinterpret_cast<const uint8_t*>(bytes.data()),
                                              static_cast<unsigned>(bytes.size()), folder)
                : loader.LoadASCIIFromString(&model, &error, &warning, text.data(), static_cast<unsigned>(text.size()),
                                             folder);
  for (const std::string& extension : model.extensionsRequired) {
    if (extension.ends_with("_compression")) bad_input(fmt::format("the glTF needs {}; export it without", extension));
  }
  if (!is_loaded) fail_gltf(frontend::trim(error));
  Mesh mesh = GltfReader(model).read();
  mesh.files = std::move(files);
  return mesh;
}

}  // namespace kiln::cli::run
