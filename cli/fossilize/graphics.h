// A captured graphics pipeline, whole or linked from libraries: its stages and its fixed function.
#pragma once

#include <vector>

#include "cli/fossilize/node.h"
#include "ir/pipeline_state.h"

namespace kiln::cli::fossilize {

/// Vulkan divides the state into four parts, each of which comes from one create info. Methods throw Error.
class GraphicsPipeline {
 public:
  /// Adds the hashes of the libraries that it links to `linked`.
  GraphicsPipeline(const Archive& archive, const Node& info, std::vector<Hash>& linked);

  /// The pipeline's own create info, and then those of its libraries.
  [[nodiscard]] const std::vector<Node>& infos() const { return infos_; }

  /// Those that run: there is no fragment shader if all primitives are discarded.
  [[nodiscard]] std::vector<Node> stages() const;

  void read_fixed_function(SharedObjects& objects, PipelineState& state) const;

 private:
  [[nodiscard]] const Node& part(uint32_t bit) const;
  [[nodiscard]] bool discards_primitives() const;
  [[nodiscard]] bool has_stage(uint32_t bit) const;

  std::vector<Node> infos_;
  std::vector<uint32_t> parts_;  // The VkGraphicsPipelineLibraryFlagBitsEXT that each info gives.
};

bool is_library(const Node& pipeline);

}  // namespace kiln::cli::fossilize
