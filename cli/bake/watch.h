// bake --watch.
#pragma once

#include "cli/arguments.h"

namespace kiln::cli {

/// Bakes, and bakes again whenever an input differs from what the last bake saw, until a signal ends the process.
[[noreturn]] void watch(const Arguments& arguments);

}  // namespace kiln::cli
