// glslang takes longer to build its tables of built-ins, for each version of GLSL, than to read dozens of shaders.
#pragma once

#include <span>

#include "cli/bake/job.h"

namespace kiln::cli {

/// Has it build those that the jobs are likely to need here, so that the subprocesses inherit them and do not each
/// build their own. It sees nothing of a user's text but the version.
void warm_up_glslang(std::span<const Job* const> jobs);

}  // namespace kiln::cli
