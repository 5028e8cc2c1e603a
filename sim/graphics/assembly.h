// Primitive assembly: indices and a topology to lists of vertex IDs.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/graphics/fixed_function.h"

namespace kiln::sim {

/// The provoking vertex comes first.
using PrimitiveVertices = std::array<uint32_t, 3>;

unsigned vertices_per_primitive(Topology topology);

/// The primitives of one instance. `indices` is the index buffer from the draw's first index on.
std::vector<PrimitiveVertices> assemble_primitives(const VertexStream& stream, std::span<const uint8_t> indices);

}  // namespace kiln::sim
