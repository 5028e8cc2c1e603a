// A generated program as a script for kiln-cts.
#pragma once

#include <string>

#include "cts/generate/reference.h"

namespace kiln::cts::generate {

/// The compute or fragment shader is the script's first, and the vertex shader its second. Their text is left
/// out unless `with_source` is set.
std::string write_amber(const Plan& plan, const Program& program, const Results& expected, bool with_source);

}  // namespace kiln::cts::generate
