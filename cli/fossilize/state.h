// A captured pipeline's state, in Kiln's terms.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/samplers.h"
#include "ir/pipeline_state.h"

namespace kiln::cli::fossilize {

struct CapturedState {
  PipelineState state;
  std::vector<api::ImmutableSampler> samplers;
  /// The sets that are left out of the layout, each with what it holds that Kiln lacks. Shaders must not use them.
  std::map<uint32_t, std::string> refused_sets;

  /// Bytes that differ whenever the code may.
  [[nodiscard]] std::string key() const;
};

}  // namespace kiln::cli::fossilize
