// glslc's flags for how GLSL is read, as a table for the parser.
#pragma once

#include <span>
#include <string_view>

#include "cli/input/settings.h"

namespace kiln::cli {

struct GlslcFlag {
  std::string_view name;        // As the parser has it: with two dashes, unless it is one letter.
  std::string_view value_name;  // Empty if it takes none.
  std::string_view help;
  void (*apply)(Settings& settings, std::string_view value);  // Throws Error for a bad value.
};

std::span<const GlslcFlag> glslc_flags();

}  // namespace kiln::cli
