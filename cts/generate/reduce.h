// Makes a failing trial small.
#pragma once

#include <functional>

#include "cts/generate/trial.h"

namespace kiln::cts::generate {

/// Drops options, lanes and parts of the program for as long as `still_fails` holds.
Trial reduce(Trial trial, const std::function<bool(const Trial&)>& still_fails);

}  // namespace kiln::cts::generate
