// The vertices of a draw: from a mesh, from a file for each input, or of the square that fills the frame.
#pragma once

#include "cli/run/formats/data_files.h"
#include "cli/run/program.h"
#include "cli/run/workload.h"

namespace kiln::cli::run {

/// Gives the workload its draw, its vertex buffers and its indices. `mesh` is that of --mesh, if there is one.
void add_geometry(const Program& program, const RunSettings& settings, const std::optional<Mesh>& mesh,
                  DataFiles& files, Workload& workload);

}  // namespace kiln::cli::run
