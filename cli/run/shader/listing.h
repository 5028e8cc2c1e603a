// What the shaders have, as `--list` and the messages about wrong names show it.
#pragma once

#include "cli/run/shader/interface.h"

namespace kiln::cli::run {

/// A line for each variable, and one for each member of a block.
std::string list_interface(const Interface& interface);

}  // namespace kiln::cli::run
