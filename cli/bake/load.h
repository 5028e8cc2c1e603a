// From a pipeline's files to the SPIR-V of its stages.
#pragma once

#include <string>
#include <vector>

#include "cli/bake/shared_modules.h"
#include "cli/input/settings.h"
#include "cli/input/shader_file.h"

namespace kiln::cli {

struct LoadedPipeline {
  std::vector<frontend::Words> modules;
  std::vector<Digest> digests;          // Of each module.
  std::vector<api::StageInput> stages;  // In pipeline order; they point into `modules`.
  std::string warnings;
  std::vector<PassTime> front_end_times;  // Only under --time-passes.
  bool has_absolute_include = false;
};

/// `stage` if there is one, or else those that pragmas in the text give. Throws a frontend::SourceError.
std::vector<Stage> stages_of_glsl(std::string_view bytes, const std::string& name, std::optional<Stage> stage,
                                  const frontend::GlslOptions& options);

/// Adds each file that it reads or looks for to `inputs`, also when it then throws Error.
LoadedPipeline load_pipeline(const Job& job, Subprocess& process, std::vector<Input>& inputs, SharedModules* shared);

/// Likewise, but the stages need not make a pipeline, and stay in the order of their files.
LoadedPipeline load_stages(const Job& job, Subprocess& process, std::vector<Input>& inputs, SharedModules* shared);

}  // namespace kiln::cli
