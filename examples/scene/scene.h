// What is drawn: a torus on a tiled floor, under three lights.
#pragma once

#include <array>

#include "picture.h"

namespace scene {

using Vec3 = std::array<float, 3>;

struct Vertex {
  Vec3 position;
  Vec3 normal;
  std::array<float, 2> uv;
  Vec3 tint;
};

/// The fragment shader's uniform block.
struct Lighting {
  struct Light {
    std::array<float, 4> position;
    std::array<float, 4> color;
  };
  Vec3 eye;
  uint32_t light_count;
  std::array<Light, 4> lights;
};

struct Scene {
  std::vector<Vertex> vertices;
  std::vector<uint16_t> indices;
  Picture texture;  // Square, with a power of two for its side.
  Lighting lighting;
  std::array<float, 16> view_projection;  // By columns.
};

Scene make_scene();
/// Draws on the first device that the Vulkan loader offers, and prints its name.
Picture render(const Scene& scene, uint32_t side);

}  // namespace scene
