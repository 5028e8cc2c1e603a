// What no single option can tell: whether the options of a command line make sense together.
#pragma once

#include "cli/arguments.h"

namespace kiln::cli {

/// Throws Error if they do not. Fills in the defaults that depend on other options.
void check_arguments(Arguments& arguments);

}  // namespace kiln::cli
