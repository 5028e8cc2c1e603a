#include "sim/graphics/assembly.h"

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

void assemble_run(Topology topology, std::span<const uint32_t> run, std::vector<PrimitiveVertices>& primitives) {
  const TopologyRule& rule = kRules[size_t(topology)];
  bool odd = false;
  for (size_t start = 0; start + rule.span <= run.size(); start += rule.step, odd = !odd) {
    PrimitiveVertices& primitive = primitives.emplace_back();
    for (unsigned i = 0; i < rule.vertices; ++i) primitive[i] = run[start + (odd ? rule.odd : rule.even)[i]];
    if (topology == Topology::TriangleFan) primitive[2] = run[0];
  }
}

}  // namespace

unsigned vertices_per_primitive(Topology topology) { return kRules[size_t(topology)].vertices; }

std::vector<PrimitiveVertices> assemble_primitives(const VertexStream& stream, std::span<const uint8_t> indices) {
  const size_t size = stream.index_bytes;
  const uint64_t restart_index = (uint64_t{1} << 8 * size) - 1;
  std::vector<PrimitiveVertices> primitives;
  std::vector<uint32_t> run;
  for (uint32_t i = 0; i < stream.count; ++i) {
    uint32_t vertex = size ? 0 : i;
    if (size && (i + 1) * size <= indices.size()) std::memcpy(&vertex, &indices[i * size], size);
    if (size && stream.primitive_restart && vertex == restart_index) {
      assemble_run(stream.topology, run, primitives);
      run.clear();
    } else {
      run.push_back(vertex);
    }
  }
  assemble_run(stream.topology, run, primitives);
  return primitives;
}

}  // namespace kiln::sim
