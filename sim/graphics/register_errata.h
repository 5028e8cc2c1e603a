// Register values that a chip needs for reasons of its own, which the model of a draw would not miss.
#pragma once

#include "sim/graphics/active_stages.h"
#include "sim/graphics/fixed_function.h"

namespace kiln::sim {

/// Of DB_SHADER_CONTROL.
inline constexpr reg::Field kDualQuadDisable{15, 1};

/// Throws a Fault that names the field.
void check_register_errata(const Gpu& gpu, const ActiveStages& stages, Topology topology,
                           const FixedFunctionState& state);

}  // namespace kiln::sim
