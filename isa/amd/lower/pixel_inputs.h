// Lowers what a fragment shader reads. PixelAbi says which VGPRs it is launched with.
#pragma once

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

ir::Value lower_pixel_builtin(Walk& walk, ir::Builtin builtin, uint32_t component);
/// For barycentric, barycentric_at_offset and barycentric_at_sample.
/// Away from the positions that the hardware offers, the weights follow their own slope from the pixel's centre.
ir::Value lower_barycentric(Walk& walk, ir::Value value);
/// For interpolate, and for load_input, which is flat.
ir::Value lower_attribute(Walk& walk, ir::Value value);

}  // namespace kiln::amd::lowering
