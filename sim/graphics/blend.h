// Vulkan's blend equations.
#pragma once

#include <array>

#include "sim/graphics/fixed_function.h"

namespace kiln::sim {

using Color = std::array<float, 4>;

struct BlendInputs {
  Color source, second_source, destination, constant;
};

/// Inputs are first clamped to the range of a normalised format.
Color blend_colors(const Blend& blend, NumericKind kind, BlendInputs inputs);

/// The channels of the two sources on which the given channels of the result depend: the first source's in bits 3:0,
/// the second's in bits 7:4.
uint8_t blend_sources(const Blend& blend, uint8_t channels);

}  // namespace kiln::sim
