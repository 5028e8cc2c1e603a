// The robust access that a captured pipeline must have, by its device's features and by its own wish.
#pragma once

#include <map>
#include <optional>

#include "cli/fossilize/node.h"
#include "ir/pipeline_state.h"

namespace kiln::cli::fossilize {

/// A capture may come from several devices, and then has links that say which pipelines each one made. A pipeline gets
/// the features of all that made it, or of all that there are if no link names it. A device that the capture
/// does not describe may have had any feature, so it counts as having all.
class DeviceFeatures {
 public:
  /// Throws Error if a device's entry is damaged, since no pipeline's state is then known.
  explicit DeviceFeatures(const Archive& archive);

  void apply(const Entry& pipeline, PipelineState& state) const;

 private:
  void read_links(const Archive& archive, const std::map<Hash, uint32_t>& devices);

  uint32_t of_all_ = 0;
  std::map<Hash, uint32_t> of_pipeline_;
};

/// Adds what a pipeline or a stage asks for. If any kind of buffer in any stage must be robust, all are. Throws Error.
void add_requested_robustness(const Node& info, PipelineState& state);

}  // namespace kiln::cli::fossilize
