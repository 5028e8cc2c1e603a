// How a pipeline is to be built: what the command line and a manifest can both say.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/options.h"
#include "api/stage_input.h"
#include "cli/analyze/format.h"
#include "cli/glslc/container.h"
#include "cli/input/budget.h"
#include "frontend/frontend.h"

namespace kiln::cli {

struct Settings {
  frontend::GlslOptions glsl;
  std::optional<uint32_t> assembly_version;
  std::optional<uint32_t> spirv_version;  // Of --target-spv, which overrules any environment's.
  std::optional<Stage> stage;
  std::string entry_point;
  std::vector<api::Specialization> specializations;
  bool validate = true;

  std::vector<std::string> targets;  // Each in turn becomes options.target.
  api::Options options;
  std::string state_file;
  std::string state_text;  // JSON that was given in the place of a file.
  Budget budget;
  bool assembly = false;
  Container container = Container::Binary;
  bool page = false;  // The output is that of `kiln analyze`.
  analyze::Format page_format = analyze::Format::Html;

  /// The options behind the fields above, as words for `kiln compile`, except for defines, include folders, constants,
  /// state, targets and the budget. Keys and Ninja files are made of these, so neither can miss a new option.
  std::vector<std::string> spelled;
};

/// Takes the argument of --target-env. Throws Error.
void set_environment(Settings& settings, std::string_view name);

/// Takes the argument of --target-spv. Throws Error.
void set_spirv_version(Settings& settings, std::string_view name);

/// Sorts the targets, drops repeated ones, supplies the default, and checks the options for each. Throws Error.
void settle_targets(Settings& settings);

/// The macro of `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`.
inline std::string_view macro_of(std::string_view define) { return define.substr(0, define.find_first_of("=(")); }

}  // namespace kiln::cli
