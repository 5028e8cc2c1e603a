// `kiln launch`: runs a program with the layer.
#pragma once

#include "cli/gpu/layer_setup.h"

namespace kiln::cli {

/// Prints a summary, and ends as the program did. Throws before it starts the program, if a setting cannot work.
[[noreturn]] void launch(const std::vector<std::string>& command, const LayerSettings& settings);

}  // namespace kiln::cli
