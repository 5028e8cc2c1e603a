// The way from the kiln program into `kiln run`.
//
// The command is a module of its own. It needs Vulkan's loader and the libraries of six file formats, which would
// otherwise be loaded for every `kiln compile` of a build, and it is left out with the simulator.
#pragma once

#include <string>
#include <vector>

#include "cli/system/status.h"

namespace kiln::cli::run {

/// Loads the module, and gives it the command line without the program's name.
Status enter(const std::vector<std::string>& command_line);

}  // namespace kiln::cli::run

/// The module's only export. It takes plain words, so that the two sides share no layout, and returns the exit status.
/// `home` is the folder of the simulator's files.
extern "C" [[gnu::visibility("default")]] int kiln_run(const char* home, int count, const char* const* words);
