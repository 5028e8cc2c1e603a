// From a pipeline's files to the SPIR-V of its stages.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/arguments.h"
#include "cli/bake/shared_modules.h"
#include "cli/input/shader_file.h"

namespace kiln::cli {

struct LoadedPipeline {
  std::vector<frontend::Words> modules;
  std::vector<api::StageInput> stages;  // In pipeline order; they point into `modules`.
  std::vector<std::string> files_read;
  std::string warnings;
};

/// Throws Error.
LoadedPipeline load_pipeline(std::span<const ShaderFile> files, const Arguments& arguments, SharedModules& shared);

}  // namespace kiln::cli
