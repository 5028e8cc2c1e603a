// Finds the step of the compiler at which a failing trial goes wrong.
#pragma once

#include "cts/generate/trial.h"

namespace kiln::cts::generate {

/// A sentence that names the step. High IR is interpreted after each pass. The levels below it have no interpreter, so
/// there the steps are told apart by the options that the failure needs.
std::string blame(Runner& runner, const Settings& settings, const Trial& trial);

}  // namespace kiln::cts::generate
