// glslang ignores `#pragma once`, which headers shared with C++ rely on. Only its preprocessor knows whether a given
// line counts, so each such pragma is turned into an inclusion of a marker, of which the includer hears if it does.
#pragma once

#include <string>
#include <string_view>

namespace kiln::frontend {

/// The text with `#include "marker"` for each `#pragma once`. Lines keep their numbers.
std::string with_once_markers(std::string_view text, std::string_view marker);

}  // namespace kiln::frontend
