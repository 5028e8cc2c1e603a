// What is to be fetched from a piece of memory after the run.
#pragma once

#include "cli/run/inputs/cells.h"
#include "cli/run/workload.h"

namespace kiln::cli::run {

/// Adds an output for each of the cell's requests to save or print, and notes it if it is the workload's picture.
/// `id` is the cell's buffer. Throws a frontend::SourceError.
void add_outputs(const Interface& interface, const Cell& cell, cts::BufferId id, Workload& workload);

}  // namespace kiln::cli::run
