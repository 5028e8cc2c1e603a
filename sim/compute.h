// Compute work.
#pragma once

#include <array>
#include <cstdint>

#include "sim/gpu.h"

namespace kiln::sim {

// Runs that many workgroups along each axis, with IDs from COMPUTE_START_X/Y/Z up, as the COMPUTE_* values in
// gpu.registers describe them. Throws a Fault.
void dispatch(Gpu& gpu, std::array<uint32_t, 3> group_counts);

}  // namespace kiln::sim
