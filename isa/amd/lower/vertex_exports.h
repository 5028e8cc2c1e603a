// Hands a vertex to the rasteriser: its positions, and the parameters that the fragment shader reads.
#pragma once

#include "isa/amd/lower/outputs.h"
#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

void export_vertex(Walk& walk, const Outputs& outputs);

}  // namespace kiln::amd::lowering
