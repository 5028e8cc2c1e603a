// RADV gives its shaders buffers for scratch and for the rings between stages. The simulator keeps these itself, so
// that it can follow undefined values through them. These functions change the addresses that a launch hands to
// shaders, in `Gpu::registers`; the other bits of RADV's descriptors stay.
#pragma once

#include "sim/amdgpu/device.h"

namespace kiln::sim::amdgpu {

void redirect_compute_scratch(Gpu& gpu);
void redirect_graphics_rings(Device& device);

}  // namespace kiln::sim::amdgpu
