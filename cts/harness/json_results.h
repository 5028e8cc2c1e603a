// The results in the form that other programs read, `kiln selftest` among them.
#pragma once

#include "cts/harness/cases.h"
#include "cts/run/outcome.h"

namespace kiln::cts {

/// A line for each case.
std::string json_results(std::span<const Case> cases, std::span<const Outcome> outcomes);

}  // namespace kiln::cts
