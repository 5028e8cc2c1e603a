// Turns the prints in a trial's report into text.
#pragma once

#include "cli/run/check/catalog.h"

namespace kiln::cli::run::check {

struct Prints {
  std::string text;    // Of the first kMostPrints that the report holds, by stage, invocation and time.
  uint64_t shown = 0;  // How many those are.
  uint64_t total = 0;  // How many the shaders made.
  /// If the report had no room for all, it may lack some of the first. None of those comes after this one.
  std::optional<uint64_t> bound;
};

Prints read_prints(const Catalog& catalog, std::span<const uint64_t> report);

}  // namespace kiln::cli::run::check
