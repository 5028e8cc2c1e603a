// Finished code, explained to people. These read only what a pipeline holds, and none of the compiler's state.
#pragma once

#include <string>

#include "isa/amd/encoding/chip.h"
#include "isa/analysis.h"
#include "isa/object/pipeline.h"

namespace kiln::amd {

/// Text from which llvm-mc makes the pipeline's .text, constant data and padding included. Its first line gives the
/// command. If the pipeline has its sources, their lines stand as comments above their code.
std::string assembly_listing(const enc::Chip& chip, const object::Pipeline& pipeline);

/// The instructions with their trace, in basic blocks.
isa::Listing make_listing(const enc::Chip& chip, const object::Executable& executable);

/// What keeps more waves of a program from being resident, and what it would take to have more.
isa::Occupancy explain_occupancy(const enc::Chip& chip, const object::Executable& executable);

}  // namespace kiln::amd
