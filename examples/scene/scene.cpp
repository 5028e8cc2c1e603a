// The scene's geometry, texture, lights and camera.
#include "scene.h"

#include <cmath>
#include <numbers>

namespace scene {
namespace {

constexpr float kTurn = 2 * std::numbers::pi_v<float>;
constexpr float kPitch = 0.5f;  // The camera looks down at the origin by this angle,
constexpr float kDistance = 5;  // from this far.

/// Adds a grid of triangles over a surface whose two parameters run from 0 to 1.
void add_surface(Scene& scene, int columns, int rows, Vertex (*surface)(float, float)) {
  for (int row = 0; row <= rows; ++row) {
    for (int column = 0; column <= columns; ++column) {
      const auto here = static_cast<int>(scene.vertices.size());
      scene.vertices.push_back(surface(static_cast<float>(column) / static_cast<float>(columns),
                                       static_cast<float>(row) / static_cast<float>(rows)));
      if (row == rows || column == columns) continue;
      const int below = here + columns + 1;
      for (int index : {here, here + 1, below, below, here + 1, below + 1}) scene.indices.push_back(index);
    }
  }
}

Vertex floor_at(float u, float v) { return {{12 * u - 6, -1, 12 * v - 6}, {0, 1, 0}, {3 * u, 3 * v}, {0.8f, 0.9f, 1}}; }

Vertex torus_at(float u, float v) {
  constexpr float kRing = 1.1f;
  constexpr float kTube = 0.45f;
  const float x = std::cos(kTurn * u);
  const float z = std::sin(kTurn * u);
  const Vec3 normal = {x * std::cos(kTurn * v), std::sin(kTurn * v), z * std::cos(kTurn * v)};
  const Vec3 position = {kRing * x + kTube * normal[0], kTube * normal[1], kRing * z + kTube * normal[2]};
  return {position, normal, {4 * u, v}, {1, 0.55f, 0.2f}};
}

Picture make_tiles() {
  constexpr uint32_t kSide = 64;
  Picture tiles{kSide, kSide, {}};
  for (uint32_t y = 0; y < kSide; ++y) {
    for (uint32_t x = 0; x < kSide; ++x) {
      const uint32_t shade = (x / 16 + y / 16) % 2 == 0 ? 220 : 90;
      for (uint32_t channel : {shade + x % 16 * 2, shade, shade + y % 16 * 2, 255u}) tiles.rgba.push_back(channel);
    }
  }
  return tiles;
}

/// A rotation about x, a step back, and a perspective whose far plane is at infinity.
std::array<float, 16> make_camera() {
  constexpr float kZoom = 2.2f;
  constexpr float kNear = 0.5f;
  const float sine = std::sin(kPitch);
  const float cosine = std::cos(kPitch);
  return {kZoom,
          0,
          0,
          0,  //
          0,
          -kZoom * cosine,
          -sine,
          -sine,  //
          0,
          kZoom * sine,
          -cosine,
          -cosine,  //
          0,
          0,
          kDistance - kNear,
          kDistance};
}

}  // namespace

Scene make_scene() {
  Scene scene{.texture = make_tiles(),
              .lighting = {{0, kDistance * std::sin(kPitch), kDistance * std::cos(kPitch)},
                           3,
                           {{{{-2.5f, 3, 2}, {16, 14, 11}}, {{3, 1, -1}, {2, 4, 9}}, {{0, 0, 0}, {0.5f, 0.1f, 0.1f}}}}},
              .view_projection = make_camera()};
  add_surface(scene, 48, 24, torus_at);
  add_surface(scene, 4, 4, floor_at);
  return scene;
}

}  // namespace scene
