#include "cli/input/settings.h"

#include <fmt/core.h>

#include <algorithm>

namespace kiln::cli {
namespace {

void use_environment(Settings& settings, frontend::Environment environment) {
  if (const std::optional<uint32_t> minor = settings.spirv_version) {
    environment = {std::max(environment.vulkan_minor, frontend::spirv_environment(*minor).vulkan_minor), *minor};
  }
  settings.glsl.environment = environment;
  settings.assembly_version = environment.spirv_minor;
}

}  // namespace

void set_environment(Settings& settings, std::string_view name) {
  const auto environment = frontend::parse_environment(name == "vulkan" ? "vulkan1.0" : name);
  if (!environment) {
    bad_input(fmt::format("--target-env takes vulkan1.0 to vulkan1.4 or spv1.0 to spv1.6, not '{}'", name));
  }
  use_environment(settings, *environment);
}

void set_spirv_version(Settings& settings, std::string_view name) {
  const auto environment = name.starts_with("spv") ? frontend::parse_environment(name) : std::nullopt;
  if (!environment) bad_input(fmt::format("--target-spv takes spv1.0 to spv1.6, not '{}'", name));
  settings.spirv_version = environment->spirv_minor;
  use_environment(settings, settings.glsl.environment);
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
