#include "sim/texture/cube.h"

#include <algorithm>
#include <cmath>

namespace kiln::sim {
namespace {

using Direction = std::array<float, 3>;

struct FaceAxes {
  Direction normal, s, t;
};

constexpr FaceAxes kFaces[6] = {
    {{1, 0, 0}, {0, 0, -1}, {0, -1, 0}}, {{-1, 0, 0}, {0, 0, 1}, {0, -1, 0}}, {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}},
    {{0, -1, 0}, {1, 0, 0}, {0, 0, -1}}, {{0, 0, 1}, {1, 0, 0}, {0, -1, 0}},  {{0, 0, -1}, {-1, 0, 0}, {0, -1, 0}},
};

float dot(const Direction& a, const Direction& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Direction direction_of(const FacePoint& point) {
  const FaceAxes& axes = kFaces[point.face];
  Direction direction;
  for (unsigned i = 0; i < 3; ++i) direction[i] = axes.normal[i] + point.s * axes.s[i] + point.t * axes.t[i];
  return direction;
}

}  // namespace

FacePoint project_onto_face(const FacePoint& point, uint32_t face) {
  if (point.face == face) return point;
  const Direction direction = direction_of(point);
  const FaceAxes& axes = kFaces[face];
  const float major = std::fabs(dot(direction, axes.normal));
  return {face, dot(direction, axes.s) / major, dot(direction, axes.t) / major};
}

FaceTexel cross_edge(const FaceTexel& texel, int32_t size) {
  // The middle of the texel's side on the shared edge lies in both faces.
  const auto to_plane = [&](int32_t i) { return std::clamp(float(2 * i + 1) / float(size) - 1, -1.0f, 1.0f); };
  const auto to_texel = [&](float s) { return std::min(int32_t((s + 1) * float(size) / 2), size - 1); };
  const FacePoint edge = {texel.face, to_plane(texel.x), to_plane(texel.y)};
  const Direction direction = direction_of(edge);
  uint32_t face = 0;
  while (face < 5 && (face == texel.face || dot(direction, kFaces[face].normal) != 1)) ++face;
  const FacePoint across = project_onto_face(edge, face);
  return {face, to_texel(across.s), to_texel(across.t)};
}

}  // namespace kiln::sim
