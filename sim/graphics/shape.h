// A primitive, or a piece of one, in framebuffer coordinates and ready to be scanned.
#pragma once

#include <array>
#include <cstdint>

#include "sim/graphics/fixed_function.h"

namespace kiln::sim {

/// Positions are snapped to this fraction of a pixel.
inline constexpr int64_t kSubpixels = 256;

struct SubpixelPoint {
  int64_t x = 0, y = 0;
};

/// A quantity that is linear in framebuffer coordinates, which count in pixels from a shape's origin.
struct Plane {
  double at_origin = 0, per_x = 0, per_y = 0;

  double at(double x, double y) const { return at_origin + per_x * x + per_y * y; }
};

/// I and J weigh the second and the third vertex of the primitive; on a point they are the point coordinate.
enum Interpolant : uint8_t { kDepth, kInverseW, kIOverW, kJOverW, kLinearI, kLinearJ, kInterpolantCount };

struct Shape {
  /// A convex outline, in either winding: a triangle, or the rectangle of a line or a point.
  std::array<SubpixelPoint, 4> corners;
  unsigned corner_count = 0;

  double origin_x = 0, origin_y = 0;
  std::array<Plane, kInterpolantCount> planes;

  Rectangle scissor;
  float min_depth = 0, max_depth = 1;  // What fragments' depths are clamped to.
  uint32_t layer = 0;
  bool front_facing = true;

  double interpolate(Interpolant which, double x, double y) const {
    return planes[which].at(x - origin_x, y - origin_y);
  }
};

}  // namespace kiln::sim
