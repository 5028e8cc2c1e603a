#include "sim/graphics/assembly.h"

#include <algorithm>
#include <cstring>

namespace kiln::sim {
namespace {

/// A primitive takes `span` consecutive vertices, the next one starts `step` later, and `even` and `odd` pick the
/// vertices that are not merely adjacent.
struct TopologyRule {
  uint8_t vertices, span, step;
  std::array<uint8_t, 3> even, odd;
};

constexpr TopologyRule kRules[] = {
    {1, 1, 1, {0}, {0}},              // PointList
    {2, 2, 2, {0, 1}, {0, 1}},        // LineList
    {2, 2, 1, {0, 1}, {0, 1}},        // LineStrip
    {3, 3, 3, {0, 1, 2}, {0, 1, 2}},  // TriangleList
    {3, 3, 1, {0, 1, 2}, {0, 2, 1}},  // TriangleStrip
    {3, 3, 1, {1, 2}, {1, 2}},        // TriangleFan, whose third vertex is the first of the run
    {2, 4, 4, {1, 2}, {1, 2}},        // LineListWithAdjacency
    {2, 4, 1, {1, 2}, {1, 2}},        // LineStripWithAdjacency
    {3, 6, 6, {0, 2, 4}, {0, 2, 4}},  // TriangleListWithAdjacency
    {3, 6, 2, {0, 2, 4}, {0, 4, 2}},  // TriangleStripWithAdjacency
};

bool has_adjacency(Topology topology) { return topology >= Topology::LineListWithAdjacency; }

/// Each corner is followed by the vertex across the edge that starts there. A strip's ends supply their own.
PrimitiveVertices strip_triangle_with_adjacency(std::span<const uint32_t> run, size_t start, bool odd) {
  const uint32_t behind = run[start == 0 ? 1 : start - 2], beside = run[start + 3];
  const uint32_t ahead = run[start + 8 > run.size() ? start + 5 : start + 6];
  if (odd) return {run[start], beside, run[start + 4], ahead, run[start + 2], behind};
  return {run[start], behind, run[start + 2], ahead, run[start + 4], beside};
}

void assemble_run(Topology topology, Adjacency adjacency, std::span<const uint32_t> run,
                  std::vector<PrimitiveVertices>& primitives) {
  const TopologyRule& rule = kRules[size_t(topology)];
  bool odd = false;
  for (size_t start = 0; start + rule.span <= run.size(); start += rule.step, odd = !odd) {
    PrimitiveVertices& primitive = primitives.emplace_back();
    if (adjacency == Adjacency::Drop || !has_adjacency(topology)) {
      for (unsigned i = 0; i < rule.vertices; ++i) primitive[i] = run[start + (odd ? rule.odd : rule.even)[i]];
      if (topology == Topology::TriangleFan) primitive[2] = run[0];
    } else if (topology == Topology::TriangleStripWithAdjacency) {
      primitive = strip_triangle_with_adjacency(run, start, odd);
    } else {
      std::ranges::copy(run.subspan(start, rule.span), primitive.begin());
    }
  }
}

/// Visits the vertex IDs between one restart and the next.
void for_each_run(const VertexStream& stream, std::span<const uint8_t> indices, auto visit) {
  const size_t size = stream.index_bytes;
  const uint64_t restart_index = (uint64_t{1} << 8 * size) - 1;
  std::vector<uint32_t> run;
  run.reserve(stream.count);
  for (uint32_t i = 0; i < stream.count; ++i) {
    uint32_t vertex = size ? 0 : i;
    if (size && (i + 1) * size <= indices.size()) std::memcpy(&vertex, &indices[i * size], size);
    if (size && stream.primitive_restart && vertex == restart_index) {
      visit(run);
      run.clear();
    } else {
      run.push_back(vertex);
    }
  }
  visit(run);
}

}  // namespace

unsigned vertices_per_primitive(Topology topology, Adjacency adjacency) {
  const TopologyRule& rule = kRules[size_t(topology)];
  return adjacency == Adjacency::Keep ? rule.span : rule.vertices;
}

std::vector<PrimitiveVertices> assemble_primitives(const VertexStream& stream, std::span<const uint8_t> indices,
                                                   Adjacency adjacency) {
  std::vector<PrimitiveVertices> primitives;
  primitives.reserve(stream.count / kRules[size_t(stream.topology)].step);
  for_each_run(stream, indices,
               [&](std::span<const uint32_t> run) { assemble_run(stream.topology, adjacency, run, primitives); });
  return primitives;
}

std::vector<uint32_t> assemble_patches(const VertexStream& stream, std::span<const uint8_t> indices,
                                       unsigned control_points) {
  std::vector<uint32_t> patches;
  for_each_run(stream, indices, [&](std::span<const uint32_t> run) {
    patches.insert(patches.end(), run.begin(), run.end() - std::ssize(run) % control_points);
  });
  return patches;
}

}  // namespace kiln::sim
