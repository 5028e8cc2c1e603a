// Counts and extents, as the options of `kiln run` spell them. Each function throws Error.
#pragma once

#include <string_view>

#include "cli/run/settings.h"

namespace kiln::cli::run {

uint32_t parse_count(std::string_view option, std::string_view text, uint32_t limit);

/// One to three counts, between which is an x or a comma. Those left out are 1.
Extent parse_extent(std::string_view option, std::string_view text, uint32_t limit);

/// The parts of a list that is separated by any of these characters, without the spaces around them.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

}  // namespace kiln::cli::run
