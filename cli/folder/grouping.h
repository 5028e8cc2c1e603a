// Makes a pipeline of the files in a folder that share a name.
#pragma once

#include <vector>

#include "cli/bake/job.h"
#include "cli/bake/remarks.h"
#include "cli/folder/listing.h"

namespace kiln::cli {

/// The jobs are sorted by name, and have no recipe yet. Of a stage's GLSL, assembly and binary the first is taken, or
/// with `prefer_spirv` the last. A source in another language always yields to its SPIR-V.
std::vector<Job> group_by_name(const Listing& listing, bool prefer_spirv, const frontend::GlslOptions& glsl,
                               Remarks& remarks);

}  // namespace kiln::cli
