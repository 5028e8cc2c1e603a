// Graphics work.
#pragma once

#include "sim/gpu.h"
#include "sim/graphics/fixed_function.h"

namespace kiln::sim {

/// Runs a draw to its end. The shaders and all that their compiler determines come from gpu.registers, program
/// addresses, user data and SPI_TMPRING_SIZE included; there is no pixel shader unless SPI_SHADER_PGM_LO_PS is set.
/// Returns how many samples passed all tests, as an occlusion query counts them. Throws a Fault.
uint64_t draw(Gpu& gpu, const VertexStream& stream, const FixedFunctionState& state);

}  // namespace kiln::sim
