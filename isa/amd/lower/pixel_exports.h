// Hands a pixel's depth and colours to the render back end, in the formats that PixelAbi has planned.
#pragma once

#include "isa/amd/lower/outputs.h"
#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// The last export is marked as done, and a shader without outputs gets one that is empty.
void export_pixel(Walk& walk, const Outputs& outputs);

}  // namespace kiln::amd::lowering
