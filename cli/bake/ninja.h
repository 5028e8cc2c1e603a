// bake --emit-ninja.
#pragma once

#include <string>

#include "cli/arguments.h"
#include "cli/bake/plan.h"

namespace kiln::cli {

/// A Ninja file with one `kiln compile` for each output. Its paths are absolute, so it works from any folder.
/// Throws Error for a word with a line break, or if the file would take the place of someone else's.
std::string ninja_text(const Plan& plan, const Arguments& arguments);

}  // namespace kiln::cli
