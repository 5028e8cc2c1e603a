// A fragment shader that reads other lanes of its quads starts with helper lanes running. This decides how far they
// run, and keeps them from writing memory until then:
//
//   store_buffer ...; d = ddx x; A    =>    if not is_helper { store_buffer ... }; d = ddx x; end_helpers; A
#pragma once

#include <functional>
#include <optional>

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// The outermost High statement before which the helpers stop, or the function's end. Nothing if none are needed.
std::optional<ir::Value> find_end_of_helpers(const Walk& walk);

/// Runs what `lower` makes of the High instruction only in lanes that are no helpers. Their result is undefined.
ir::Value without_helpers(Walk& walk, ir::Value value, const std::function<ir::Value()>& lower);

}  // namespace kiln::amd::lowering
