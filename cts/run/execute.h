// Runs one script on a Vulkan driver.
#pragma once

#include "cts/run/device.h"
#include "cts/run/outcome.h"

namespace kiln::cts {

struct ExecuteOptions {
  bool undefined_output_is_warning = false;
  /// If not empty, each image of a failed expectation goes to `PREFIX.line-N.BUFFER.png`.
  std::string picture_prefix;
};

/// An Unsupported error, from `load` or from the device, makes a skip; any other error makes a failure.
Outcome execute(Instance& instance, const std::function<Script()>& load, const ExecuteOptions& options);

}  // namespace kiln::cts
