#pragma once

#include "ir/rebuilder.h"
#include "ir/shader.h"
#include "isa/amd/types/subgroups.h"

namespace kiln::amd {

/// Reduces High IR to the sizes that the chip computes in. Afterwards integer arithmetic has 32 bits; a 64-bit value is
/// a float or a pair of words; memory is accessed in words, or in single bytes and halves where alignment demands it;
/// and an operation across lanes is one that the chip can do on a word. Leaves at once if all that holds already.
void lower_types(ir::Shader& shader, Lanes lanes, ir::Workspace& workspace, ir::Simplifier simplifier);

}  // namespace kiln::amd
