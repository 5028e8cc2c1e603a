// Runs one script on a Vulkan driver.
#pragma once

#include "cts/run/device.h"
#include "cts/run/outcome.h"

namespace kiln::cts {

struct ExecuteOptions {
  bool undefined_output_is_warning = false;
  /// If not empty, each image of a failed expectation goes to `PREFIX.line-N.BUFFER.png`.
  std::string picture_prefix;
  /// If not empty, the SPIR-V of the script's shaders, whose text is then ignored.
  std::vector<std::vector<uint32_t>> modules;
  // For Kiln's simulator. Zero keeps its default.
  uint64_t seed = 0;
  uint64_t instruction_budget = 0;
  bool timed = false;
};

/// An Unsupported error, from `load` or from the device, makes a skip; any other error makes a failure.
Outcome execute(Instance& instance, const std::function<Script()>& load, const ExecuteOptions& options);

}  // namespace kiln::cts
