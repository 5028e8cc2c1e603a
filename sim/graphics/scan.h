// Scan conversion: the samples that a shape covers, in quads of 2x2 pixels, by the top-left rule.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/graphics/shape.h"

namespace kiln::sim {

inline constexpr unsigned kMaxSamples = 8;

/// Within a pixel, in sixteenths.
struct SampleLocation {
  uint8_t x, y;
};

inline constexpr SampleLocation kPixelCenter = {8, 8};

/// Vulkan's standard locations for 1, 2, 4 or 8 samples; empty for other counts.
std::span<const SampleLocation> sample_locations(uint32_t samples);

/// A bit for each sample of each pixel of a quad.
using Coverage = std::array<uint8_t, 4>;

inline Coverage keep_samples(Coverage coverage, uint8_t samples) {
  return std::bit_cast<Coverage>(std::bit_cast<uint32_t>(coverage) & samples * 0x01010101u);
}

/// Its pixels are numbered as a wave's lanes: left to right, then top to bottom.
struct Quad {
  uint32_t x = 0, y = 0;
  Coverage coverage = {};

  uint32_t pixel_x(unsigned pixel) const { return x + (pixel & 1); }
  uint32_t pixel_y(unsigned pixel) const { return y + (pixel >> 1); }
  double x_at(unsigned pixel, SampleLocation location) const { return pixel_x(pixel) + location.x / 16.0; }
  double y_at(unsigned pixel, SampleLocation location) const { return pixel_y(pixel) + location.y / 16.0; }
};

/// Replaces `quads` with those that the shape touches within its scissor.
void scan_shape(const Shape& shape, uint32_t samples, std::vector<Quad>& quads);

}  // namespace kiln::sim
