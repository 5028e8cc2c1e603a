// The files of a source tree that may be shaders, found by their names alone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/folder/filter.h"
#include "cli/input/shader_file.h"

namespace kiln::cli {

struct ListedFile {
  ShaderFile file;
  uint64_t bytes = 0;
};

struct Listing {
  std::string root;                  // It starts every path, and ends in a slash.
  std::vector<ListedFile> files;     // Sorted by path. Those that name no stage may turn out to be includes.
  std::vector<ShaderFile> left_out;  // By the filter.
};

/// Hidden files and folders are passed over, and so are excluded folders. Throws a frontend::SourceError.
Listing list_folder(const std::string& folder, const Filter& filter);

}  // namespace kiln::cli
