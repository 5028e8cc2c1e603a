// KILN_LAYER_CAPTURE: recipes as a manifest that `kiln bake` takes, with their SPIR-V in shaders/ beside it.
#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <unordered_set>

#include "vulkan/layer/program/recipe.h"

namespace kiln::layer {

/// A manifest that grows by a line for each new pipeline, and is whole after each. Threads and processes may share it.
class Capture {
 public:
  explicit Capture(std::filesystem::path manifest) : manifest_(std::move(manifest)) {}

  /// Throws std::exception if a file cannot be written, or the manifest is not one that the layer wrote.
  void add(const Recipe& recipe);

 private:
  std::filesystem::path manifest_;
  std::mutex mutex_;
  std::unordered_set<std::string> names_;  // Of the pipelines in the first `known_bytes_`.
  size_t known_bytes_ = 0;
};

}  // namespace kiln::layer
