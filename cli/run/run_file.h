// A JSON file that holds a whole run. docs/run.md describes it.
#pragma once

#include <string>
#include <vector>

#include "cli/arguments.h"

namespace kiln::cli::run {

/// The input that is a run file, or an empty string.
std::string find_run_file(const Arguments& arguments);

/// The command line with the file spelled out as options. They come first, so that those of the command line prevail.
/// Throws a frontend::SourceError that gives the place of a mistake.
std::vector<std::string> expand_run_file(const std::string& path, const Arguments& arguments);

}  // namespace kiln::cli::run
