// The pipelines that a command is to build, found among its files or in its folder.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cli/input/shader_file.h"

namespace kiln::cli {

struct Job {
  std::string name;
  std::vector<ShaderFile> files;
  uint64_t bytes = 0;  // Of the files: a guess at the work.
};

/// One pipeline, named after the first file.
Job job_from_files(std::span<const std::string> paths);

/// The pipelines in a folder and all below it, sorted by name. Hidden files and folders are passed over. Of a stage's
/// GLSL, assembly and binary the first is taken, or with `prefer_spirv` the last. Throws a frontend::SourceError.
std::vector<Job> jobs_in_folder(const std::string& folder, bool prefer_spirv);

}  // namespace kiln::cli
