#include "sim/graphics/scan.h"

#include <algorithm>

namespace kiln::sim {
namespace {

constexpr SampleLocation kOneSample[] = {kPixelCenter};
constexpr SampleLocation kTwoSamples[] = {{12, 12}, {4, 4}};
constexpr SampleLocation kFourSamples[] = {{6, 2}, {14, 6}, {2, 10}, {10, 14}};
constexpr SampleLocation kEightSamples[] = {{9, 5}, {7, 11}, {13, 9}, {5, 3}, {3, 13}, {1, 7}, {11, 15}, {15, 1}};

/// Inside is where per_x * x + per_y * y + constant >= 0, in subpixels.
struct Edge {
  int64_t per_x = 0, per_y = 0, constant = 0;
};

/// A half-open range of pixels.
struct Span {
  int64_t first = 0, end = 0;

  bool contains(int64_t pixel) const { return pixel >= first && pixel < end; }
};

int64_t floor_divide(int64_t value, int64_t positive) { return value / positive - (value % positive < 0); }

class Outline {
 public:
  explicit Outline(const Shape& shape) : count_(shape.corner_count) {
    int64_t twice_area = 0;
    for (unsigned i = 0; i < count_; ++i) {
      const SubpixelPoint &a = shape.corners[i], &b = shape.corners[(i + 1) % count_];
      edges_[i] = {a.y - b.y, b.x - a.x, a.x * b.y - b.x * a.y};
      twice_area += edges_[i].constant;
    }
    for (Edge& edge : edges_) {
      if (twice_area < 0) edge = {-edge.per_x, -edge.per_y, -edge.constant};
      const bool is_top_or_left = edge.per_x > 0 || (edge.per_x == 0 && edge.per_y > 0);
      if (!is_top_or_left) --edge.constant;
    }
  }

  /// The pixels of a row, among `limit`, in which the sample at this location is inside.
  Span row(int64_t y, SampleLocation location, Span limit) const {
    constexpr int64_t kUnit = kSubpixels / 16;
    for (unsigned i = 0; i < count_; ++i) {
      const Edge& edge = edges_[i];
      const int64_t in_column_0 =
          edge.per_x * location.x * kUnit + edge.per_y * (y * kSubpixels + location.y * kUnit) + edge.constant;
      if (edge.per_x > 0)
        limit.first = std::max(limit.first, -floor_divide(in_column_0, edge.per_x * kSubpixels));
      else if (edge.per_x < 0)
        limit.end = std::min(limit.end, floor_divide(in_column_0, -edge.per_x * kSubpixels) + 1);
      else if (in_column_0 < 0)
        return {};
    }
    return limit;
  }

 private:
  std::array<Edge, 4> edges_;
  unsigned count_;
};

Span rows_of(const Shape& shape) {
  const auto [top, bottom] =
      std::ranges::minmax(std::span(shape.corners).first(shape.corner_count), {}, &SubpixelPoint::y);
  return {std::max<int64_t>(floor_divide(top.y, kSubpixels), shape.scissor.y),
          std::min(floor_divide(bottom.y, kSubpixels) + 1, int64_t{shape.scissor.y} + shape.scissor.height)};
}

}  // namespace

std::span<const SampleLocation> sample_locations(uint32_t samples) {
  switch (samples) {
    case 1: return kOneSample;
    case 2: return kTwoSamples;
    case 4: return kFourSamples;
    case 8: return kEightSamples;
    default: return {};
  }
}

void scan_shape(const Shape& shape, uint32_t samples, std::vector<Quad>& quads) {
  quads.clear();
  const std::span<const SampleLocation> locations = sample_locations(samples);
  const Outline outline(shape);
  const Span rows = rows_of(shape);
  const Span columns = {shape.scissor.x, int64_t{shape.scissor.x} + shape.scissor.width};
  const auto all_samples = uint8_t((1u << samples) - 1);

  for (int64_t y = rows.first & ~1; y < rows.end; y += 2) {
    Span spans[2][kMaxSamples];
    // Some sample is covered in the columns of the hull, and all are in those of the interior.
    Span hull = {columns.end, columns.first};
    Span interior = rows.contains(y) && rows.contains(y + 1) ? columns : Span{};
    for (unsigned row = 0; row < 2; ++row) {
      for (unsigned sample = 0; sample < samples && rows.contains(y + row); ++sample) {
        const Span span = spans[row][sample] = outline.row(y + row, locations[sample], columns);
        interior = {std::max(interior.first, span.first), std::min(interior.end, span.end)};
        if (span.first < span.end) hull = {std::min(hull.first, span.first), std::max(hull.end, span.end)};
      }
    }
    for (int64_t x = hull.first & ~1; x < hull.end; x += 2) {
      Quad quad = {uint32_t(x), uint32_t(y)};
      if (x >= interior.first && x + 1 < interior.end) {
        quads.emplace_back() = {quad.x, quad.y, {all_samples, all_samples, all_samples, all_samples}};
        continue;
      }
      for (unsigned pixel = 0; pixel < 4; ++pixel)
        for (unsigned sample = 0; sample < samples; ++sample)
          quad.coverage[pixel] |= uint8_t(spans[pixel >> 1][sample].contains(quad.pixel_x(pixel)) << sample);
      if (quad.coverage != decltype(quad.coverage){}) quads.push_back(quad);
    }
  }
}

}  // namespace kiln::sim
