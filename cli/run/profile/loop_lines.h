// The loops of the source, by the lines of their bodies. Machine code has only the line that each instruction serves,
// and the branch of a `while (true)` serves the last statement.
#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>

#include "cli/run/shader/interface.h"

namespace kiln::cli::run {

using SourceLine = std::pair<std::string, uint32_t>;  // A file's name and a line's number.

/// For each line in a loop, the line at which the innermost such loop begins.
std::map<SourceLine, SourceLine> find_loop_lines(std::span<const Shader> shaders);

}  // namespace kiln::cli::run
