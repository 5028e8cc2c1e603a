// Lowers the built-ins to the registers that a wave is launched with. Those of pixels are in pixel_inputs.h.
#pragma once

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// Throws if the stage has no such built-in.
ir::Value lower_builtin(Walk& walk, ir::Builtin builtin, uint32_t component);

}  // namespace kiln::amd::lowering
