// Primitive assembly: indices and a topology to lists of vertex IDs.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/graphics/fixed_function.h"

namespace kiln::sim {

/// The provoking vertex comes first, unless adjacent vertices are kept: then the order is a geometry shader's.
using PrimitiveVertices = std::array<uint32_t, 6>;

enum class Adjacency : bool { Drop, Keep };

unsigned vertices_per_primitive(Topology topology, Adjacency adjacency);

/// The primitives of one instance. `indices` is the index buffer from the draw's first index on.
std::vector<PrimitiveVertices> assemble_primitives(const VertexStream& stream, std::span<const uint8_t> indices,
                                                   Adjacency adjacency = Adjacency::Drop);

/// The control points of one instance's patches, one patch after another.
std::vector<uint32_t> assemble_patches(const VertexStream& stream, std::span<const uint8_t> indices,
                                       unsigned control_points);

}  // namespace kiln::sim
