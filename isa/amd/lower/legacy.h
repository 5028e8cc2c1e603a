// The stages before the rasteriser on a chip without NGG. The hardware assembles primitives itself, from a vertex stage
// that only exports, and a geometry shader passes its vertices through a ring to a small copy shader. See docs/abi.md.
#pragma once

#include "isa/amd/lower/outputs.h"
#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// A vertex or evaluation shader just before the rasteriser.
void lower_hardware_vertex_shader(Walk& walk, Outputs& outputs);
/// Tells the hardware when the wave's vertices are all in the ring.
void lower_legacy_geometry_shader(Walk& walk);
/// Lowers a geometry shader's store_arrayed_output.
/// The place in the strip is the last thing that a vertex stores.
void store_in_geometry_ring(Walk& walk, ir::Value store);
/// Has no body: it exports what the geometry shader has left in the ring.
void lower_copy_shader(Walk& walk, Outputs& outputs);

}  // namespace kiln::amd::lowering
