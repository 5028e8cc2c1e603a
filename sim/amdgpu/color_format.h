// The format of a colour target, from the three fields of CB_COLORn_INFO that describe it.
#pragma once

#include "sim/graphics/fixed_function.h"

namespace kiln::sim::amdgpu {

/// Sets only the format and the swizzle. Throws a Fault for a format that is not simulated.
Surface color_surface_format(uint32_t format, uint32_t number_type, uint32_t component_swap);

}  // namespace kiln::sim::amdgpu
