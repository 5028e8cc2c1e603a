// A generated program as a script for kiln-cts.
#pragma once

#include <string>

#include "cts/generate/reference.h"

namespace kiln::cts::generate {

/// The generated shader is the script's first, and a fragment shader is followed by a vertex shader. Its text is left
/// out unless `with_source` is set.
std::string write_amber(const Plan& plan, const Program& program, const Results& expected, bool with_source);

}  // namespace kiln::cts::generate
