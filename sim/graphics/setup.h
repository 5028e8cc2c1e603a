// Primitive setup: clipping, the viewport transform, face culling, polygon modes and depth bias.
#pragma once

#include <span>
#include <vector>

#include "sim/graphics/clip.h"
#include "sim/graphics/shape.h"

namespace kiln::sim {

class PrimitiveSetup {
 public:
  PrimitiveSetup(const FixedFunctionState& state, uint32_t vs_out_cntl);

  /// Valid until the next call.
  std::span<const Shape> shapes(const Primitive& primitive);

 private:
  struct ScreenVertex {
    double x, y;  // In pixels, snapped.
    std::array<double, kInterpolantCount> values;
    float point_size;
  };

  void project(const Primitive& primitive, const Viewport& viewport);
  void add_polygon();
  void add_triangle(const ScreenVertex& a, const ScreenVertex& b, const ScreenVertex& c);
  void add_line(const ScreenVertex& a, const ScreenVertex& b);
  void add_point(const ScreenVertex& vertex, bool with_point_coordinate);
  Shape& start_shape(const ScreenVertex& origin);
  double depth_bias(double twice_area) const;

  const FixedFunctionState& state_;
  ClipState clip_;
  std::vector<ClipVertex> clipped_;
  std::vector<ScreenVertex> screen_;
  Shape common_;  // What all shapes of the current primitive share.
  std::vector<Shape> shapes_;
};

}  // namespace kiln::sim
