// AMD's part of `--search`: the settings that are tried, and how their code is rated.
#pragma once

#include <functional>
#include <span>

#include "isa/amd/machine_passes.h"
#include "isa/object/pipeline.h"
#include "isa/pass_runner.h"
#include "isa/search.h"

namespace kiln::amd {

std::span<const isa::Variation> cost_variations();

/// Runs the Machine passes on the program in the state, and encodes it.
using FinishProgram = std::function<object::Executable(const isa::PassRunner&)>;

/// Finishes a program that has just been selected, by default and then under other settings, and gives the best. It
/// adds that one's rating to `search`, and dumps the passes of that one alone. An error under the default is thrown;
/// other settings that exceed some limit are dropped.
object::Executable search_schedules(MachineState& machine, isa::Search& search, const isa::PassRunner& passes,
                                    const FinishProgram& finish);

}  // namespace kiln::amd
