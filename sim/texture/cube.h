// The geometry of a cube map. Faces are numbered +X, -X, +Y, -Y, +Z, -Z.
#pragma once

#include <array>
#include <cstdint>

namespace kiln::sim {

/// A point in the plane of a face, which spans -1..1 on both axes.
struct FacePoint {
  uint32_t face = 0;
  float s = 0, t = 0;
};

/// Where the ray through a point meets the plane of another face.
FacePoint project_onto_face(const FacePoint& point, uint32_t face);

struct FaceTexel {
  uint32_t face = 0;
  int32_t x = 0, y = 0;
};

/// For a texel just beyond one edge of its face, the texel across that edge.
FaceTexel cross_edge(const FaceTexel& texel, int32_t size);

}  // namespace kiln::sim
