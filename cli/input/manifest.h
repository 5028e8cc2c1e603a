// A project's list of pipelines. docs/manifest.md describes it, and docs/manifest.schema.json its shape.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/input/permutations.h"
#include "cli/input/settings.h"
#include "cli/input/shader_file.h"

namespace kiln::cli {

struct Permutation {
  std::string name;
  uint32_t number = 0;  // In the matrix.
};

struct ManifestPipeline {
  std::vector<ShaderFile> files;
  Settings settings;  // Without what the matrix varies.
  Matrix matrix;
  std::vector<Permutation> permutations;  // Those that are not excluded.
};

/// Opens no file. Paths in the result start with the folder of `name`, unless they are absolute.
/// Throws a frontend::SourceError that gives the place of each mistake.
std::vector<ManifestPipeline> parse_manifest(std::string_view bytes, const std::string& name,
                                             const Settings& command_line = {});

}  // namespace kiln::cli
