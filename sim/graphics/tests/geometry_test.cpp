// The fixed function between the two shaders: assembly, clipping, setup and scan conversion.
#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "isa/amd/registers/registers.h"
#include "sim/graphics/assembly.h"
#include "sim/graphics/scan.h"
#include "sim/graphics/setup.h"

namespace kiln::sim {
namespace {

using Primitives = std::vector<PrimitiveVertices>;
using Position = std::array<float, 4>;

TEST(Assembly, PutsTheProvokingVertexFirst) {
  const std::pair<Topology, Primitives> cases[] = {
      {Topology::LineList, {{0, 1}, {2, 3}, {4, 5}, {6, 7}}},
      {Topology::TriangleList, {{0, 1, 2}, {3, 4, 5}}},
      {Topology::TriangleStripWithAdjacency, {{0, 2, 4}, {2, 6, 4}}},
  };
  for (const auto& [topology, expected] : cases) EXPECT_EQ(assemble_primitives({topology, 8}, {}), expected);
  EXPECT_EQ(assemble_primitives({Topology::TriangleFan, 4}, {}), (Primitives{{1, 2, 0}, {2, 3, 0}}));
}

TEST(Assembly, KeepsAdjacentVerticesForAGeometryShader) {
  EXPECT_EQ(assemble_primitives({Topology::TriangleStripWithAdjacency, 8}, {}, Adjacency::Keep),
            (Primitives{{0, 1, 2, 6, 4, 3}, {2, 5, 6, 7, 4, 0}}));
}

TEST(Assembly, DropsIncompletePatches) {
  const uint8_t indices[] = {1, 2, 3, 0xff, 4, 5, 6};
  const VertexStream stream = {
      .topology = Topology::PatchList, .count = 7, .index_bytes = 1, .primitive_restart = true};
  EXPECT_EQ(assemble_patches(stream, indices, 2), (std::vector<uint32_t>{1, 2, 4, 5}));
}

TEST(Assembly, RestartsAndReadsZeroBeyondTheBuffer) {
  const uint8_t indices[] = {1, 2, 3, 4, 0xff, 5, 6};
  VertexStream stream = {.topology = Topology::TriangleStrip, .count = 8, .index_bytes = 1, .primitive_restart = true};
  EXPECT_EQ(assemble_primitives(stream, indices), (Primitives{{1, 2, 3}, {2, 4, 3}, {5, 6, 0}}));
  stream = {.topology = Topology::PointList, .count = 3, .index_bytes = 2, .primitive_restart = true};
  EXPECT_EQ(assemble_primitives(stream, indices), (Primitives{{0x201}, {0x403}, {0x5ff}}));
}

/// A 4x4 framebuffer.
class Geometry : public testing::Test {
 protected:
  Geometry() {
    state_.viewports = {{.width = 4, .height = 4, .scissor = {0, 0, 4, 4}}};
    state_.framebuffer.width = state_.framebuffer.height = 4;
  }

  /// Adds a primitive, and returns how many samples of each pixel have been covered so far, row by row.
  std::string cover(std::vector<Position> positions) {
    Primitive primitive = {unsigned(positions.size())};
    for (unsigned i = 0; i < 3; ++i) {
      vertices_[i].position = positions[i < positions.size() ? i : 0];
      primitive.vertices[i] = &vertices_[i];
    }
    PrimitiveSetup setup(state_, out_cntl_);
    std::vector<Quad> quads;
    for (const Shape& shape : setup.shapes(primitive)) {
      last_ = shape;
      scan_shape(shape, state_.multisample.samples, quads);
      for (const Quad& quad : quads)
        for (unsigned i = 0; i < 4; ++i)
          counts_[quad.pixel_y(i) * 5 + quad.pixel_x(i)] += std::popcount(quad.coverage[i]);
    }
    return counts_;
  }

  std::string cover_all() { return cover({{-1, -1, 0, 1}, {3, -1, 1, 1}, {-1, 3, 0, 1}}); }

  FixedFunctionState state_;
  uint32_t out_cntl_ = 0;
  std::array<ShadedVertex, 3> vertices_;
  Shape last_;
  std::string counts_ = "0000 0000 0000 0000";
};

TEST_F(Geometry, ASharedEdgeBelongsToTheTriangleOnItsRight) {
  EXPECT_EQ(cover({{-1, -1, 0, 1}, {1, -1, 0, 1}, {1, 1, 0, 1}}), "1111 0111 0011 0001");
  EXPECT_EQ(cover({{-1, -1, 0, 1}, {-1, 1, 0, 1}, {1, 1, 0, 1}}), "1111 1111 1111 1111");
}

TEST_F(Geometry, CoversSamples) {
  state_.multisample.samples = 4;
  EXPECT_EQ(cover({{-1, -1, 0, 1}, {1, -1, 0, 1}, {1, 1, 0, 1}}), "2444 0244 0024 0002");
}

TEST_F(Geometry, CullsByWinding) {
  state_.raster.cull_back = true;
  EXPECT_EQ(cover_all(), "0000 0000 0000 0000");
  state_.raster.front_is_clockwise = true;
  EXPECT_EQ(cover_all(), "1111 1111 1111 1111");
}

TEST_F(Geometry, ClipsAtTheNearPlaneUnlessDepthIsClamped) {
  const std::vector<Position> slanted = {{-1, -1, -0.25f, 1}, {3, -1, 0.75f, 1}, {-1, 3, -0.25f, 1}};
  EXPECT_EQ(cover(slanted), "0011 0011 0011 0011");
  EXPECT_NEAR(last_.interpolate(kLinearI, 3, 1), 3.0 / 8, 1e-9);
  state_.raster.depth_clamp = true;
  EXPECT_EQ(cover(slanted), "1122 1122 1122 1122");
}

TEST_F(Geometry, ClipsATriangleThatPassesBehindTheEye) {
  EXPECT_EQ(cover({{-2, 0, 0, 1}, {2, 0, 0, 1}, {0, 1, 0, -1}}), "0000 0000 1111 1111");
}

TEST_F(Geometry, AppliesClipAndCullDistances) {
  vertices_[0].distances = {1, -1};
  vertices_[1].distances = {1, -1};
  vertices_[2].distances = {-3, -1};
  out_cntl_ = reg::vs_out_cntl::kCullDistEna(2);
  EXPECT_EQ(cover_all(), "0000 0000 0000 0000");
  out_cntl_ = reg::vs_out_cntl::kClipDistEna(1);
  EXPECT_EQ(cover_all(), "1111 1111 0000 0000");
}

TEST_F(Geometry, DrawsPointsAndLines) {
  vertices_[0].point_size = 2;
  EXPECT_EQ(cover({{0.5f, 0.5f, 0, 1}}), "0000 0000 0011 0011");
  EXPECT_EQ(last_.interpolate(kLinearI, 2.5, 3.5), 0.25);
  EXPECT_EQ(last_.interpolate(kLinearJ, 2.5, 3.5), 0.75);
  EXPECT_EQ(cover({{-1, -0.25f, 0, 1}, {0.5f, -0.25f, 0, 1}}), "0000 1110 0011 0011");
}

TEST_F(Geometry, DrawsAPolygonsVertices) {
  state_.raster.polygon_mode = PolygonMode::Point;
  EXPECT_EQ(cover({{-0.75f, -0.75f, 0, 1}, {0.75f, -0.75f, 0, 1}, {0.25f, 0.75f, 0, 1}}), "1001 0000 0000 0010");
}

TEST_F(Geometry, BiasesDepthBySlopeAndResolution) {
  state_.framebuffer.depth.format = DataFormat::F16Unorm;
  state_.raster.depth_bias = DepthBias{.constant = 1024, .slope = 2};
  cover_all();
  EXPECT_EQ(last_.interpolate(kDepth, 0, 0), 2.0 / 8 + 1.0 / 64);
  state_.raster.depth_bias->clamp = 0.125f;
  cover_all();
  EXPECT_EQ(last_.interpolate(kDepth, 0, 0), 0.125);
}

TEST_F(Geometry, DropsWhatCannotBeProjected) {
  cover({{NAN, -1, 0, 1}, {3, -1, 0, 1}, {-1, 3, 0, 1}});
  EXPECT_EQ(cover({{0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}}), "0000 0000 0000 0000");
  EXPECT_EQ(cover({{-1e9f, -1e9f, 0, 1}, {3e9f, -1e9f, 0, 1}, {-1e9f, 3e9f, 0, 1}}), "1111 1111 1111 1111");
}

}  // namespace
}  // namespace kiln::sim
