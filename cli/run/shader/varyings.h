// A shader's inputs and outputs, location by location.
#pragma once

#include "cli/run/shader/interface.h"
#include "cli/run/shader/module.h"

namespace kiln::cli::run {

// Each takes a variable that has only its name and its access, and gives nothing for a built-in.

/// The members of an interface block count as inputs of their own, since it is they that have telling names.
std::vector<Variable> read_inputs(const SpirvModule& module, Variable input, uint32_t id, uint32_t type_id);

/// One for each location.
std::vector<Variable> read_outputs(const SpirvModule& module, Variable output, uint32_t id, uint32_t type_id);

}  // namespace kiln::cli::run
