#pragma once

#include <string_view>

#include "isa/amd/machine_passes.h"

namespace kiln::amd::test {

/// Selects the instructions of Low IR text, under an ABI that says no more than its stage and its wave size.
void select_text(std::string_view low_ir, const enc::Chip& chip, uint32_t wave_size, MachineState& state);

}  // namespace kiln::amd::test
