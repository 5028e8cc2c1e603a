// From a pipeline's files to the SPIR-V of its stages.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/arguments.h"
#include "cli/shader_file.h"
#include "cli/shared_modules.h"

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
