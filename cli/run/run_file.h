// A JSON file that holds a whole run. docs/run.md describes it.
#pragma once

#include <string>
#include <vector>

#include "cli/arguments.h"
#include "cli/run/settings.h"

namespace kiln::cli::run {

/// The input that is a run file, or an empty string.
std::string find_run_file(const Arguments& arguments);

/// The command line with the file spelled out as options. They come first, so that those of the command line prevail.
/// Throws a frontend::SourceError that gives the place of a mistake.
std::vector<std::string> expand_run_file(const std::string& path, const Arguments& arguments);

/// Parsing groups the assignments by option. This marks those that are not among `typed`, the command line's own, as
/// the file's, and puts them first again.
void put_typed_last(std::vector<Assignment>& all, const std::vector<Assignment>& typed);

}  // namespace kiln::cli::run
