#include "cli/run/formats/mesh.h"

#include <Imath/ImathBox.h>
#include <Imath/ImathVec.h>

#include <algorithm>

#include "ir/diagnostic.h"

namespace kiln::cli::run {
namespace {

using Imath::V3f;

V3f xyz(const Vec4& value) { return {value[0], value[1], value[2]}; }
Vec4 with_w(const V3f& value, float w) { return {value.x, value.y, value.z, w}; }

/// The sums over the triangles around a vertex, in which larger triangles count for more.
struct Surroundings {
  V3f normal{0};
  V3f along_u{0};
  V3f along_v{0};
};

std::vector<Surroundings> sum_triangles(const Mesh& mesh) {
  std::vector<Surroundings> sums(mesh.vertices.size());
  for (size_t first = 0; first + 2 < mesh.indices.size(); first += 3) {
    const auto edge = [&](size_t corner, Attribute attribute) {
      const Vertex& end = mesh.vertices[mesh.indices[first + corner]];
      return xyz(end[attribute]) - xyz(mesh.vertices[mesh.indices[first]][attribute]);
    };
    const V3f a = edge(1, Attribute::Position), b = edge(2, Attribute::Position);
    const V3f uv_a = edge(1, Attribute::Uv), uv_b = edge(2, Attribute::Uv);
    const float winding = uv_a.x * uv_b.y < uv_b.x * uv_a.y ? -1 : 1;
    for (size_t corner = 0; corner < 3; ++corner) {
      Surroundings& sum = sums[mesh.indices[first + corner]];
      sum.normal += a.cross(b);
      sum.along_u += (a * uv_b.y - b * uv_a.y) * winding;
      sum.along_v += (b * uv_a.x - a * uv_b.x) * winding;
    }
  }
  return sums;
}

V3f direction_or(const V3f& wanted, const V3f& otherwise) {
  return (wanted.length2() > 0 ? wanted : otherwise).normalized();
}

}  // namespace

void complete_mesh(Mesh& mesh) {
  if (mesh.indices.empty()) bad_input("the mesh has no triangles");
  const std::vector<Surroundings> sums = sum_triangles(mesh);
  for (size_t i = 0; i < sums.size(); ++i) {
    Vertex& vertex = mesh.vertices[i];
    const V3f normal = direction_or(xyz(vertex[Attribute::Normal]), direction_or(sums[i].normal, {0, 0, 1}));
    vertex[Attribute::Normal] = with_w(normal, 0);
    Vec4& tangent = vertex[Attribute::Tangent];
    if (xyz(tangent).length2() == 0) {
      const V3f any = (std::abs(normal.y) < 0.9F ? V3f(0, 1, 0) : V3f(1, 0, 0)).cross(normal);
      const V3f along_u = direction_or(sums[i].along_u - normal * normal.dot(sums[i].along_u), any);
      // As in glTF, the bitangent points up the picture, which is against v.
      tangent = with_w(along_u, normal.cross(along_u).dot(sums[i].along_v) > 0 ? -1 : 1);
    }
    vertex[Attribute::Bitangent] = with_w(normal.cross(xyz(tangent)) * tangent[3], 0);
  }
}

Vertex square_vertex(float u, float v) {
  Vertex vertex;
  vertex[Attribute::Position] = {2 * u - 1, 2 * v - 1, 0.5F, 1};
  vertex[Attribute::Normal] = {0, 0, 1, 0};
  vertex[Attribute::Tangent] = {1, 0, 0, 1};
  vertex[Attribute::Bitangent] = {0, 1, 0, 0};
  vertex[Attribute::Uv] = {u, v, 0, 1};
  return vertex;
}

std::array<float, 16> framing_projection(const Mesh& mesh, float aspect) {
  constexpr float kFilled = 0.9F;
  Imath::Box3f bounds;
  for (const uint32_t index : mesh.indices) bounds.extendBy(xyz(mesh.vertices[index][Attribute::Position]));
  const V3f centre = bounds.center(), size = bounds.size();
  const float scale = 2 * kFilled / std::max({size.y, size.x / aspect, 1e-20F});
  const float x = scale / aspect, y = -scale, z = -kFilled / std::max(size.length(), 1e-20F);
  return {x, 0, 0, 0, 0, y, 0, 0, 0, 0, z, 0, -x * centre.x, -y * centre.y, 0.5F - z * centre.z, 1};
}

}  // namespace kiln::cli::run
