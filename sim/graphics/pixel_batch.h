// The quads of one pixel wave, which may come from several primitives.
#pragma once

#include <vector>

#include "sim/graphics/primitive.h"
#include "sim/graphics/scan.h"

namespace kiln::sim {

struct BatchedQuad {
  Quad quad;            // Its coverage: the samples that these invocations stand for. None in a helper.
  Coverage rasterized;  // Each pixel's coverage before depth tests and before it is split by sample.
  uint8_t sample = 0;   // Under sample shading.
  uint8_t source = 0;
};

struct QuadSource {
  Primitive primitive;
  Shape shape;
};

struct PixelBatch {
  std::vector<QuadSource> sources;
  std::vector<BatchedQuad> quads;
  double progress = 0;  // The share of the draw that comes before it.

  const Shape& shape_of(const BatchedQuad& quad) const { return sources[quad.source].shape; }
  LaneMask launched_lanes() const { return first_lanes(4 * unsigned(quads.size())); }

  LaneMask covered_lanes() const {
    LaneMask lanes = 0;
    for (size_t index = 0; index < quads.size(); ++index) {
      const auto& [a, b, c, d] = quads[index].quad.coverage;
      lanes |= LaneMask((a != 0) | (b != 0) << 1 | (c != 0) << 2 | (d != 0) << 3) << 4 * index;
    }
    return lanes;
  }
};

}  // namespace kiln::sim
