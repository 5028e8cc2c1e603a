#include "sim/graphics/clip.h"

#include <algorithm>
#include <cmath>

namespace kiln::sim {
namespace {

ClipVertex mix(const ClipVertex& from, const ClipVertex& to, double t) {
  ClipVertex result;
  for (unsigned i = 0; i < 4; ++i) result.position[i] = std::lerp(from.position[i], to.position[i], t);
  for (unsigned i = 0; i < 3; ++i) result.weights[i] = std::lerp(from.weights[i], to.weights[i], t);
  return result;
}

/// Keeps the part where `distance` is not negative (Sutherland and Hodgman).
template <typename Distance>
[[gnu::noinline]] void clip_against(std::vector<ClipVertex>& vertices, bool closed, Distance distance) {
  std::vector<ClipVertex> kept;
  for (size_t i = 0; i < vertices.size(); ++i) {
    const ClipVertex &from = vertices[i], &to = vertices[(i + 1) % vertices.size()];
    const double a = distance(from), b = distance(to);
    if (a >= 0) kept.push_back(from);
    if (!closed && i + 1 == vertices.size()) break;
    // Always from the inside out, so that two triangles cut their shared edge at the same point.
    if (a > 0 && b < 0) kept.push_back(mix(from, to, a / (a - b)));
    if (a < 0 && b > 0) kept.push_back(mix(to, from, b / (b - a)));
  }
  vertices = std::move(kept);
}

bool is_culled(const Primitive& primitive, uint8_t cull_distances) {
  for (unsigned i = 0; cull_distances >> i; ++i) {
    const auto outside = [i](const ShadedVertex* vertex) { return vertex->distances[i] < 0; };
    if (cull_distances >> i & 1 && std::ranges::all_of(primitive.vertices, outside)) return true;
  }
  return false;
}

}  // namespace

[[gnu::flatten]] void clip_primitive(const Primitive& primitive, const ClipState& state,
                                     std::vector<ClipVertex>& result) {
  result.clear();
  if (is_culled(primitive, state.cull_distances)) return;
  for (unsigned i = 0; i < primitive.vertex_count; ++i) {
    ClipVertex& vertex = result.emplace_back();
    std::ranges::copy(primitive.vertices[i]->position, vertex.position.begin());
    vertex.weights[i] = 1;
  }

  const auto clip = [&](auto distance) {
    if (!std::ranges::all_of(result, [&](const ClipVertex& vertex) { return distance(vertex) >= 0; }))
      clip_against(result, primitive.vertex_count == 3, distance);
  };
  for (unsigned axis = 0; axis < 2; ++axis) {
    const double band = primitive.vertex_count == 1 ? 1 : state.guard_band[axis];
    for (double sign : {-1, 1})
      clip([=](const ClipVertex& v) { return band * v.position[3] + sign * v.position[axis]; });
  }
  if (state.clip_depth) {
    clip([](const ClipVertex& v) { return v.position[2]; });
    clip([](const ClipVertex& v) { return v.position[3] - v.position[2]; });
  }
  for (unsigned plane = 0; state.clip_distances >> plane; ++plane) {
    if (!(state.clip_distances >> plane & 1)) continue;
    clip([&](const ClipVertex& v) {
      double distance = 0;
      for (unsigned i = 0; i < 3; ++i) distance += v.weights[i] * primitive.vertices[i]->distances[plane];
      return distance;
    });
  }

  // What cannot be projected is dropped: a vertex at the eye itself, an infinity or a NaN.
  std::erase_if(result, [](const ClipVertex& v) {
    return !(v.position[3] > 0) || !std::ranges::all_of(v.position, [](double x) { return std::isfinite(x); });
  });
  if (result.size() < primitive.vertex_count) result.clear();
}

}  // namespace kiln::sim
