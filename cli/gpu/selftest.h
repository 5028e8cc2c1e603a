// `kiln selftest`: runs test scripts on the machine's RADV, with and without the layer.
#pragma once

#include <string>
#include <vector>

#include "cli/system/status.h"

namespace kiln::cli {

struct SelfTestSettings {
  std::vector<std::string> paths;  // Scripts and folders. If there are none, Kiln's own cases.
  std::vector<std::string> matches;
  std::vector<std::string> skips;
  std::string report = "kiln-selftest.txt";
};

/// Succeeds only if no case differs, and Kiln's code ran in at least one.
Status self_test(const SelfTestSettings& settings);

}  // namespace kiln::cli
