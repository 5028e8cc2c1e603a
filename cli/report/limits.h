// Judges a pipeline's figures against its budget.
#pragma once

#include <span>
#include <string_view>

#include "cli/input/budget.h"
#include "cli/report/statistics.h"

namespace kiln::cli {

/// For `kiln run`, which can also limit what is executed. Throws Error.
Limit parse_run_limit(std::string_view text);

/// Both throw a frontend::SourceError that names each figure beyond its limit, and the outcome's pipeline and target.
void check_limits(std::span<const Limit> limits, std::span<const ExecutableFigures> executables,
                  const Outcome& outcome);
void check_budget(const Budget& budget, std::span<const ExecutableFigures> executables, const Outcome& outcome);

}  // namespace kiln::cli
