// The passes by name, for `kiln passes`, for the options that name one, and for `kiln opt`.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/options.h"

namespace kiln::api {

struct PassName {
  std::string_view name;
  bool optional = false;  // An optimisation, which can be disabled; a lowering cannot.
};

/// Every pass of every level and target once, in the order in which they first run.
std::vector<PassName> pass_names();

/// Throws Error for a name that pass_names() lacks.
PassName find_pass(std::string_view name);

/// Parses and validates text of any level, runs the named passes in order, validating after each, and prints the
/// result. Of the options, those about the target and its registers count. Throws Error; a message about the text
/// starts with `LINE:COLUMN: `.
std::string run_passes(std::string_view text, std::span<const std::string> names, const Options& options);

}  // namespace kiln::api
