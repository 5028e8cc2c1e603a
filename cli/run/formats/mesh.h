// Triangles whose vertices have every attribute that a shader may ask for.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli::run {

enum class Attribute : uint8_t { Position, Normal, Tangent, Bitangent, Uv, Color, Joints, Weights };
inline constexpr auto kAttributeNames =
    std::to_array<std::string_view>({"position", "normal", "tangent", "bitangent", "uv", "color", "joints", "weights"});

using Vec4 = std::array<float, 4>;

struct Vertex {
  /// By Attribute. A direction of length 0 is still to be worked out.
  std::array<Vec4, kAttributeNames.size()> values = {
      {{0, 0, 0, 1}, {}, {0, 0, 0, 1}, {}, {0, 0, 0, 1}, {1, 1, 1, 1}, {}, {1, 0, 0, 0}}};

  Vec4& operator[](Attribute attribute) { return values[static_cast<size_t>(attribute)]; }
  const Vec4& operator[](Attribute attribute) const { return values[static_cast<size_t>(attribute)]; }
};

struct Mesh {
  std::vector<Vertex> vertices;
  std::vector<uint32_t> indices;
  std::vector<std::string> files;  // That its own file refers to.
};

/// Works out the normals, tangents and bitangents that the vertices lack. Throws Error if there is no triangle.
void complete_mesh(Mesh& mesh);

/// The point of the square that fills the frame, for coordinates from 0 at the top left to 1 at the bottom right.
Vertex square_vertex(float u, float v);

/// A projection, column by column, that shows the whole mesh from the positive z axis with y up.
std::array<float, 16> framing_projection(const Mesh& mesh, float aspect);

}  // namespace kiln::cli::run
