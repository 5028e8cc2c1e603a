// Turns the findings in a trial's report into diagnostics.
#pragma once

#include "cli/run/check/catalog.h"

namespace kiln::cli::run::check {

/// What a trial has left.
struct Report {
  const Pipeline& pipeline;
  Catalog catalog;
  std::vector<uint64_t> slots;

  /// The least of what was offered to a slot.
  [[nodiscard]] std::optional<uint64_t> finding(uint32_t slot) const {
    return slots.at(slot) != 0 ? std::optional(~slots[slot]) : std::nullopt;
  }
};

struct Finding {
  Place place;
  std::string text;  // Whole lines, with any notes.
  Culprit culprit;   // Of an unset value; or the variable of a race.
};

/// One for each line and array.
std::vector<Finding> find_wild_indices(const Report& report);
/// One for each variable and pair of lines.
std::vector<Finding> find_races(const Report& report);
/// One for each variable, or member of one, and line that reads it.
std::vector<Finding> find_unset_values(const Report& report);
/// The one that the first invocation to have any made first.
std::optional<Finding> find_first_nan(const Report& report);

}  // namespace kiln::cli::run::check
