// Culling by cull distances, and clipping against the view volume and clip distances.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/graphics/primitive.h"

namespace kiln::sim {

/// Parameters are never clipped: as on the chip, a new vertex only records where it lies in the original primitive.
struct ClipVertex {
  std::array<double, 4> position;
  std::array<double, 3> weights;
};

struct ClipState {
  uint8_t clip_distances = 0, cull_distances = 0;  // Masks.
  bool clip_depth = true;
  /// Where lines and polygons are cut in x and y, as a multiple of the viewport. The scissor does the rest.
  std::array<double, 2> guard_band = {1, 1};
};

/// What is left: nothing, a point, a line or a convex polygon.
void clip_primitive(const Primitive& primitive, const ClipState& state, std::vector<ClipVertex>& result);

}  // namespace kiln::sim
