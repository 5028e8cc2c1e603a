// What Vulkan demands of any tessellator. cts/cases/fixed_function/tessellator.amber counts the primitives.
#include "sim/graphics/tessellator.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

namespace kiln::sim {
namespace {

using namespace reg::tf_param;
using Output = reg::tf_param::Topology;
using testing::ElementsAre;
using testing::FloatNear;

constexpr Partitioning kSpacings[] = {Partitioning::Integer, Partitioning::FractionalOdd, Partitioning::FractionalEven};
constexpr TessellationLevels kLevels[] = {{{1, 1, 1, 1}, {1, 1}},
                                          {{1, 1, 2, 1}, {1, 1}},
                                          {{1, 1, 1, 1}, {NAN, 5}},
                                          {{2.5f, 7, 3.01f, 12}, {6.2f, 2}},
                                          {{64, INFINITY, 0.1f, 33}, {64, 63}}};

/// Where the edge with v = 0 is cut.
std::vector<float> cuts(Type domain, Partitioning spacing, float level) {
  std::set<float> us;
  for (const auto [u, v] : tessellate({domain, spacing, Output::Point}, {{1, level, 1, 1}, {3, 3}}).points)
    if (v == 0) us.insert(u);
  return {us.begin(), us.end()};
}

void expect_tiling(const TessellatorMode& mode, const TessellationLevels& levels) {
  const auto [points, triangles] = tessellate(mode, levels);
  std::set<std::pair<uint32_t, uint32_t>> edges;
  double total = 0;
  for (const PrimitiveVertices& triangle : triangles) {
    double area = 0;
    for (unsigned i = 0; i < 3; ++i) {
      const uint32_t from = triangle[i], to = triangle[(i + 1) % 3];
      EXPECT_TRUE(edges.insert({from, to}).second);
      area += double{points[from].u} * points[to].v - double{points[to].u} * points[from].v;
    }
    EXPECT_GE(mode.output == Output::TriangleCw ? area : -area, 0);
    total += std::abs(area) / 2;
  }
  EXPECT_EQ(total, mode.domain == Type::Quad ? 1 : 0.5);
}

TEST(Tessellator, TrianglesTileTheDomainInOneWinding) {
  for (const Type domain : {Type::Triangle, Type::Quad})
    for (const Partitioning spacing : kSpacings)
      for (const Output winding : {Output::TriangleCw, Output::TriangleCcw})
        for (const TessellationLevels& levels : kLevels) expect_tiling({domain, spacing, winding}, levels);
}

TEST(Tessellator, SpacesEdges) {
  const auto near = [](float value) { return FloatNear(value, 0x1p-16f); };
  EXPECT_THAT(cuts(Type::Quad, Partitioning::Integer, 2.1f), ElementsAre(0, near(1 / 3.f), near(2 / 3.f), 1));
  EXPECT_THAT(cuts(Type::Quad, Partitioning::FractionalOdd, 2), ElementsAre(0, 0.25f, 0.75f, 1));
  EXPECT_THAT(cuts(Type::Quad, Partitioning::FractionalEven, 2.5f), ElementsAre(0, near(0.4f), 0.5f, near(0.6f), 1));
  EXPECT_THAT(cuts(Type::Quad, Partitioning::FractionalEven, 1), ElementsAre(0, 0.5f, 1));
}

TEST(Tessellator, EdgesAreSymmetricAndTheSameInEveryDomain) {
  for (const Partitioning spacing : kSpacings) {
    const std::vector<float> edge = cuts(Type::Quad, spacing, 10.7f);
    EXPECT_EQ(cuts(Type::Triangle, spacing, 10.7f), edge);
    EXPECT_EQ(cuts(Type::Isoline, spacing, 10.7f), edge);
    for (size_t i = 0; i < edge.size(); ++i) EXPECT_EQ(1 - edge[i], edge[edge.size() - 1 - i]);
  }
}

TEST(Tessellator, AnOddInnerLevelOfOneLeavesNoPointInside) {
  const auto patch = tessellate({Type::Quad, Partitioning::FractionalOdd, Output::Point}, {{5, 5, 5, 5}, {1, 1}});
  EXPECT_THAT(patch.points, testing::SizeIs(4 * 5 + 4));
  for (const auto [u, v] : patch.points) EXPECT_EQ(u * (1 - u) * v * (1 - v), 0);
}

TEST(Tessellator, QuadsAreMadeOfConcentricRings) {
  const auto [points, triangles] =
      tessellate({Type::Quad, Partitioning::Integer, Output::TriangleCw}, {{8, 8, 8, 8}, {8, 8}});
  EXPECT_THAT(triangles, testing::SizeIs(128));
  for (const PrimitiveVertices& triangle : triangles) {
    std::set<float> rings;
    for (unsigned i = 0; i < 3; ++i)
      rings.insert(std::max(std::abs(points[triangle[i]].u - 0.5f), std::abs(points[triangle[i]].v - 0.5f)));
    EXPECT_THAT(rings, testing::SizeIs(2));
  }
}

TEST(Tessellator, OnlyTheDomainsOuterLevelsDiscard) {
  const TessellatorMode mode = {Type::Triangle, Partitioning::Integer, Output::TriangleCw};
  EXPECT_THAT(tessellate(mode, {{1, 1, 0, 1}, {1, 1}}).primitives, testing::IsEmpty());
  EXPECT_THAT(tessellate(mode, {{NAN, 1, 1, 1}, {1, 1}}).primitives, testing::IsEmpty());
  EXPECT_THAT(tessellate(mode, {{1, 1, 1, 0}, {-1, 9}}).primitives, testing::SizeIs(1));
}

}  // namespace
}  // namespace kiln::sim
