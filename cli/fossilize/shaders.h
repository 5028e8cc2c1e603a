// The stages of captured pipelines: their SPIR-V, specialization constants and subgroup sizes.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "cli/fossilize/node.h"
#include "cli/input/shader_file.h"
#include "cli/store/digest.h"

namespace kiln::cli::fossilize {

/// Its methods throw Error.
class ShaderReader {
 public:
  /// `path` is the archive's, for messages.
  ShaderReader(std::shared_ptr<const Archive> archive, std::string path)
      : archive_(std::move(archive)), path_(std::move(path)) {}

  /// From a VkPipelineShaderStageCreateInfo. Reading the result fails if the module names one of the refused sets.
  ShaderFile read_stage(const Node& info, const std::map<uint32_t, std::string>& refused_sets);

  /// For a pipeline that has none. Without one, the other stages would be compiled to fit any fragment shader.
  [[nodiscard]] ShaderFile empty_fragment_shader() const;

 private:
  std::shared_ptr<const Archive> archive_;
  std::string path_;
  std::map<Hash, Digest> digests_;
};

}  // namespace kiln::cli::fossilize
