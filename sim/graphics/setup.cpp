#include "sim/graphics/setup.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "isa/amd/registers/registers.h"

namespace kiln::sim {
namespace {

/// How far from the viewport's centre a vertex may lie unclipped, in pixels. Edge functions then fit 64 bits easily.
constexpr double kGuardBand = 1 << 16;
/// The largest point size and line width.
constexpr float kMaxSize = 8192;

SubpixelPoint snap(double x, double y) { return {std::llrint(x * kSubpixels), std::llrint(y * kSubpixels)}; }
double snapped(double value) { return std::rint(value * kSubpixels) / kSubpixels; }
double half_size(float size) { return size > 0 ? std::min(size, kMaxSize) / 2 : 0; }

Rectangle intersect(const Rectangle& a, const Rectangle& b) {
  const int32_t x = std::max(a.x, b.x), y = std::max(a.y, b.y);
  const int64_t right = std::min(int64_t{a.x} + a.width, int64_t{b.x} + b.width);
  const int64_t bottom = std::min(int64_t{a.y} + a.height, int64_t{b.y} + b.height);
  return {x, y, uint32_t(std::max<int64_t>(right - x, 0)), uint32_t(std::max<int64_t>(bottom - y, 0))};
}

/// The pixels whose centres lie in the viewport, whose width and height may be negative.
Rectangle viewport_pixels(const Viewport& viewport) {
  const auto pixel = [](float edge) { return int32_t(std::ceil(edge - 0.5f)); };
  const int32_t left = pixel(viewport.x), right = pixel(viewport.x + viewport.width);
  const int32_t top = pixel(viewport.y), bottom = pixel(viewport.y + viewport.height);
  return {std::min(left, right), std::min(top, bottom), uint32_t(std::abs(right - left)),
          uint32_t(std::abs(bottom - top))};
}

}  // namespace

PrimitiveSetup::PrimitiveSetup(const FixedFunctionState& state, uint32_t vs_out_cntl)
    : state_(state),
      clip_{uint8_t(reg::vs_out_cntl::kClipDistEna.get(vs_out_cntl)),
            uint8_t(reg::vs_out_cntl::kCullDistEna.get(vs_out_cntl)), !state.raster.depth_clamp} {}

std::span<const Shape> PrimitiveSetup::shapes(const Primitive& primitive) {
  shapes_.clear();
  const ShadedVertex& provoking = *primitive.vertices[0];
  const Framebuffer& framebuffer = state_.framebuffer;
  if (provoking.viewport >= state_.viewports.size() || provoking.layer >= framebuffer.layers) return {};
  const Viewport& viewport = state_.viewports[provoking.viewport];
  if (viewport.width == 0 || viewport.height == 0) return {};

  clip_.guard_band = {2 * kGuardBand / std::fabs(viewport.width), 2 * kGuardBand / std::fabs(viewport.height)};
  clip_primitive(primitive, clip_, clipped_);
  if (clipped_.empty()) return {};
  project(primitive, viewport);

  common_ = {.scissor = intersect(viewport.scissor, {0, 0, framebuffer.width, framebuffer.height}),
             .layer = provoking.layer};
  if (primitive.vertex_count > 1) common_.scissor = intersect(common_.scissor, viewport_pixels(viewport));
  if (state_.raster.depth_clamp) {
    std::tie(common_.min_depth, common_.max_depth) = std::minmax(viewport.min_depth, viewport.max_depth);
  } else if (state_.raster.unrestricted_depth) {
    common_.max_depth = std::numeric_limits<float>::infinity();
    common_.min_depth = -common_.max_depth;
  }

  if (primitive.vertex_count == 1)
    add_point(screen_[0], true);
  else if (primitive.vertex_count == 2)
    add_line(screen_[0], screen_[1]);
  else
    add_polygon();
  return shapes_;
}

void PrimitiveSetup::project(const Primitive& primitive, const Viewport& viewport) {
  screen_.clear();
  for (const auto& [position, weights] : clipped_) {
    const double inverse_w = 1 / position[3];
    ScreenVertex& vertex = screen_.emplace_back();
    vertex.x = snapped(viewport.x + (position[0] * inverse_w + 1) * viewport.width / 2);
    vertex.y = snapped(viewport.y + (position[1] * inverse_w + 1) * viewport.height / 2);
    vertex.values[kDepth] = std::lerp(double{viewport.min_depth}, double{viewport.max_depth}, position[2] * inverse_w);
    vertex.values[kInverseW] = inverse_w;
    vertex.values[kIOverW] = weights[1] * inverse_w;
    vertex.values[kJOverW] = weights[2] * inverse_w;
    vertex.values[kLinearI] = vertex.values[kIOverW] * primitive.vertices[1]->position[3];
    vertex.values[kLinearJ] = vertex.values[kJOverW] * primitive.vertices[2]->position[3];
    vertex.point_size = primitive.vertices[size_t(std::ranges::max_element(weights) - weights.begin())]->point_size;
  }
}

void PrimitiveSetup::add_polygon() {
  const RasterState& raster = state_.raster;
  const size_t count = screen_.size();
  double twice_area = 0;  // Positive when clockwise, with y pointing down.
  for (size_t i = 0; i < count; ++i) {
    const ScreenVertex &a = screen_[i], &b = screen_[(i + 1) % count];
    twice_area += a.x * b.y - b.x * a.y;
  }
  common_.front_facing = raster.front_is_clockwise ? twice_area > 0 : twice_area < 0;
  if (common_.front_facing ? raster.cull_front : raster.cull_back) return;

  if (raster.depth_bias) {
    const double bias = depth_bias(twice_area);
    for (ScreenVertex& vertex : screen_) vertex.values[kDepth] += bias;
  }
  for (size_t i = 0; i < count; ++i) {
    if (raster.polygon_mode == PolygonMode::Point)
      add_point(screen_[i], false);
    else if (raster.polygon_mode == PolygonMode::Line)
      add_line(screen_[i], screen_[(i + 1) % count]);
    else if (i + 2 < count)
      add_triangle(screen_[0], screen_[i + 1], screen_[i + 2]);
  }
}

double PrimitiveSetup::depth_bias(double twice_area) const {
  const FormatInfo* format = find_format(state_.framebuffer.depth.format);
  if (!format) return 0;

  // The polygon's normal by Newell's method, whose z is twice_area.
  double normal_x = 0, normal_y = 0, largest_depth = 0;
  for (size_t i = 0; i < screen_.size(); ++i) {
    const ScreenVertex &a = screen_[i], &b = screen_[(i + 1) % screen_.size()];
    normal_x += (a.y + b.y) * (b.values[kDepth] - a.values[kDepth]);
    normal_y += (a.x + b.x) * (b.values[kDepth] - a.values[kDepth]);
    largest_depth = std::max(largest_depth, std::fabs(a.values[kDepth]));
  }
  const double slope = twice_area == 0 ? 0 : std::max(std::fabs(normal_x), std::fabs(normal_y)) / std::fabs(twice_area);
  const int resolution_exponent =
      format->kind == NumericKind::Float ? std::max(std::ilogb(largest_depth), -126) - 23 : -int{format->bits[0]};

  const DepthBias& factors = *state_.raster.depth_bias;
  const double bias = slope * factors.slope + std::ldexp(double{factors.constant}, resolution_exponent);
  if (factors.clamp > 0) return std::min<double>(bias, factors.clamp);
  return factors.clamp < 0 ? std::max<double>(bias, factors.clamp) : bias;
}

Shape& PrimitiveSetup::start_shape(const ScreenVertex& origin) {
  Shape& shape = shapes_.emplace_back(common_);
  shape.origin_x = origin.x;
  shape.origin_y = origin.y;
  for (unsigned i = 0; i < kInterpolantCount; ++i) shape.planes[i].at_origin = origin.values[i];
  return shape;
}

void PrimitiveSetup::add_triangle(const ScreenVertex& a, const ScreenVertex& b, const ScreenVertex& c) {
  const double bx = b.x - a.x, by = b.y - a.y, cx = c.x - a.x, cy = c.y - a.y;
  const double determinant = bx * cy - cx * by;
  if (determinant == 0) return;
  Shape& shape = start_shape(a);
  shape.corners = {snap(a.x, a.y), snap(b.x, b.y), snap(c.x, c.y)};
  shape.corner_count = 3;
  if (state_.raster.rectangles) {
    const auto [left, right] = std::minmax({a.x, b.x, c.x});
    const auto [top, bottom] = std::minmax({a.y, b.y, c.y});
    shape.corners = {snap(left, top), snap(right, top), snap(right, bottom), snap(left, bottom)};
    shape.corner_count = 4;
  }
  for (unsigned i = 0; i < kInterpolantCount; ++i) {
    const double to_b = b.values[i] - a.values[i], to_c = c.values[i] - a.values[i];
    shape.planes[i].per_x = (to_b * cy - to_c * by) / determinant;
    shape.planes[i].per_y = (to_c * bx - to_b * cx) / determinant;
  }
}

// Vulkan's strict lines: a rectangle, over which values vary only along the line.
void PrimitiveSetup::add_line(const ScreenVertex& a, const ScreenVertex& b) {
  const double dx = b.x - a.x, dy = b.y - a.y, length_squared = dx * dx + dy * dy;
  if (length_squared == 0) return;
  const double scale = half_size(state_.raster.line_width) / std::sqrt(length_squared);
  const double nx = snapped(-dy * scale), ny = snapped(dx * scale);
  Shape& shape = start_shape(a);
  shape.corners = {snap(a.x + nx, a.y + ny), snap(b.x + nx, b.y + ny), snap(b.x - nx, b.y - ny),
                   snap(a.x - nx, a.y - ny)};
  shape.corner_count = 4;
  for (unsigned i = 0; i < kInterpolantCount; ++i) {
    shape.planes[i].per_x = (b.values[i] - a.values[i]) * dx / length_squared;
    shape.planes[i].per_y = (b.values[i] - a.values[i]) * dy / length_squared;
  }
}

void PrimitiveSetup::add_point(const ScreenVertex& vertex, bool with_point_coordinate) {
  const double radius = half_size(vertex.point_size);
  if (radius == 0) return;
  const double left = vertex.x - radius, right = vertex.x + radius, top = vertex.y - radius, bottom = vertex.y + radius;
  Shape& shape = start_shape(vertex);
  shape.corners = {snap(left, top), snap(right, top), snap(right, bottom), snap(left, bottom)};
  shape.corner_count = 4;
  if (!with_point_coordinate) return;
  const double step = 0.5 / radius, inverse_w = vertex.values[kInverseW];
  shape.planes[kLinearI] = {0.5, step, 0};
  shape.planes[kLinearJ] = {0.5, 0, step};
  shape.planes[kIOverW] = {0.5 * inverse_w, step * inverse_w, 0};
  shape.planes[kJOverW] = {0.5 * inverse_w, 0, step * inverse_w};
}

}  // namespace kiln::sim
