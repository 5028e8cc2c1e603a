// Pipelines as a manifest that `kiln bake` takes, with their SPIR-V in shaders/ beside it.
#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <unordered_set>

#include "api/kiln.h"

namespace kiln::vk {

inline constexpr const char* kCaptureManifest = "kiln-capture.json";

/// A manifest that grows by a line for each new pipeline, and is whole after each. Threads and processes may share it.
class Capture {
 public:
  explicit Capture(std::filesystem::path manifest) : manifest_(std::move(manifest)) {}

  /// `name` has the sixteen digits of a hash. The pipeline must have options, and a state of which nothing is inferred.
  /// Throws std::exception if a file cannot be written, or the manifest is not one that a capture wrote.
  void add(const std::string& name, const KilnPipelineInfo& pipeline);

 private:
  std::filesystem::path manifest_;
  std::mutex mutex_;
  std::unordered_set<std::string> names_;  // Of the pipelines in the first `known_bytes_`.
  size_t known_bytes_ = 0;
};

}  // namespace kiln::vk
