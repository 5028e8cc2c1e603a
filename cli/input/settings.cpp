#include "cli/input/settings.h"

#include <fmt/core.h>

#include <algorithm>

namespace kiln::cli {

void set_environment(Settings& settings, std::string_view name) {
  const auto environment = frontend::parse_environment(name);
  if (!environment) {
    bad_input(fmt::format("--target-env takes vulkan1.0 to vulkan1.3 or spv1.0 to spv1.6, not '{}'", name));
  }
  settings.glsl.environment = *environment;
  settings.assembly_version = environment->spirv_minor;
}

void settle_targets(Settings& settings) {
  std::vector<std::string>& targets = settings.targets;
  if (targets.empty()) targets = {settings.options.target};
  std::ranges::sort(targets);
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
  for (const std::string& target : targets) {
    settings.options.target = target;
    api::check_options(settings.options);
  }
}

}  // namespace kiln::cli
