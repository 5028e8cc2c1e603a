// Rewrites a pipeline's modules for one trial.
#pragma once

#include <set>

#include "cli/run/check/catalog.h"

namespace kiln::cli::run::check {

enum class Purpose : uint8_t {
  Print,     // Nothing is checked.
  Faults,    // Shadows follow unset values. Indices and races are checked, and NaNs are only noticed.
  TraceNan,  // Shadows follow NaNs.
};

struct Settings {
  Purpose purpose = Purpose::Faults;
  std::set<Culprit> excused;           // They count as set, so that they hide no others.
  std::optional<uint64_t> last_print;  // In their order. If it is absent, nothing prints.
};

Trial rewrite(const Pipeline& pipeline, const Settings& settings, Catalog& catalog);

}  // namespace kiln::cli::run::check
