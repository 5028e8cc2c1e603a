// The lanes of a group of waves before the rasteriser. Two stages may share such a wave: the hardware tells it how many
// lanes each half has, and the halves pass their values through LDS.
#pragma once

#include <functional>

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// Runs the body in the lanes that one of the two stages has.
/// Half 0 is the vertices, and half 1 the control points or the primitives.
void in_lanes_of_half(Walk& walk, uint32_t half, const std::function<void()>& body);
/// This lane's number in its group. Waves that do not work together may still be several there: `spans_waves` says so.
ir::Value lane_in_group(Walk& walk, bool spans_waves = false);

/// Waits until this wave's stores to memory have arrived.
void await_stores(Walk& walk);
/// A barrier for the group's waves and their accesses to LDS.
void wait_for_group(Walk& walk, bool awaits_stores = false);

/// Which of the group's patches this lane of a control or evaluation shader works on.
ir::Value patch_in_group(Walk& walk);
/// Which of the group's vertices is a corner of this lane's primitive.
ir::Value corner_vertex(Walk& walk, ir::Value corner);

}  // namespace kiln::amd::lowering
