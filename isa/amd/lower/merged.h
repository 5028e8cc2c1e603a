// What surrounds the body of each stage before the rasteriser: which lanes run it, and what they owe the next stage or
// the hardware. Two stages that share a wave are lowered one by one, and then run one after the other. See docs/abi.md.
#pragma once

#include "isa/amd/lower/outputs.h"
#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// A vertex or evaluation shader that leaves its outputs in LDS.
void lower_first_half(Walk& walk, Outputs& outputs);
/// After the body, one lane of each patch passes the levels to the tessellator.
void lower_control_shader(Walk& walk);

// These two are for NGG, and legacy.h has their counterparts.
/// A vertex or evaluation shader just before the rasteriser.
void lower_last_vertex_shader(Walk& walk, Outputs& outputs);
/// The group has a lane for each vertex that may be emitted, which exports it and the primitive that it completes.
void lower_geometry_shader(Walk& walk, Outputs& outputs);

}  // namespace kiln::amd::lowering
