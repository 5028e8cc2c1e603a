// What the last vertex stage hands to the rasteriser.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "sim/lanes.h"

namespace kiln::sim {

struct ShadedVertex {
  std::array<float, 4> position = {0, 0, 0, 1};
  std::array<float, 8> distances = {};
  float point_size = 1;
  uint32_t layer = 0, viewport = 0;
  std::span<const Row> parameter_rows;  // Of its wave: four for each parameter.
  unsigned lane = 0;

  Word parameter(size_t index, unsigned channel) const { return parameter_rows[4 * index + channel].get(lane); }
};

/// The provoking vertex comes first; a line or a point repeats it in the places that it does not need.
struct Primitive {
  unsigned vertex_count = 3;
  std::array<const ShadedVertex*, 3> vertices = {};
};

class PrimitiveSink {
 public:
  /// In the order of the draw. The vertices live until it returns.
  virtual void consume(std::span<const Primitive> primitives) = 0;

 protected:
  ~PrimitiveSink() = default;
};

}  // namespace kiln::sim
