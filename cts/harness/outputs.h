#pragma once

#include <span>

#include "cts/harness/options.h"

namespace kiln::cts {

/// Makes the folders that the run writes to. Throws if a file of results could not be written at the end, or would
/// replace another or an input.
void prepare_outputs(const Options& options, std::span<const Case> cases);

}  // namespace kiln::cts
