// Lowers the attributes of a vertex shader to fetches from its buffers, in the formats that VertexAbi has planned.
#pragma once

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// A component that the format lacks is 0, or 1 if it is the fourth.
ir::Value lower_vertex_input(Walk& walk, uint32_t location, uint32_t component);

}  // namespace kiln::amd::lowering
