// The results of a run, as files and as text.
#pragma once

#include "cli/run/execution.h"

namespace kiln::cli::run {

/// Throws a frontend::SourceError for an output that its file's format cannot hold, or that would replace an input or
/// another output. It comes before the run, which may be long.
void check_outputs(const Workload& workload, std::span<const std::string> other_outputs,
                   std::span<const std::string> inputs);

/// Writes the files, and prints the rest.
void write_outputs(const Workload& workload, Execution& execution);

/// Whether a draw has left its first colour target as it was cleared, as happens if defaults move or discard all of it.
bool shows_only_background(const Workload& workload, Execution& execution);

/// The workload's picture as a PNG, or nothing if it has none.
std::string preview_png(const Workload& workload, Execution& execution);

}  // namespace kiln::cli::run
