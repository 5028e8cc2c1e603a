// A texel that a fragment shader only hands on to a 16-bit export is fetched as halves, which saves converting it.
#pragma once

#include <optional>

#include "isa/amd/lower/outputs.h"
#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// The two words of the export, if the colour at this location is such a texel. Its fetch is then changed in place.
std::optional<Components> texel_as_halves(Walk& walk, const Outputs& outputs, uint32_t location,
                                          const Components& color);

}  // namespace kiln::amd::lowering
