// The lowerings that any target may ask for. Each takes High IR and gives High IR, and leaves at once if it finds
// nothing to do. division.h has one more, which a target calls from a walk of its own.
#pragma once

#include "ir/rebuilder.h"
#include "ir/shader.h"
#include "opt/lower/capabilities.h"

namespace kiln::opt {

/// Turns each atomic sum, minimum or maximum of floats for which the target has no instruction into a loop.
void emulate_float_atomics(ir::Shader& shader, const Capabilities& target, ir::Workspace& workspace);

/// For a target that computes in words of 32 bits. Afterwards integer arithmetic has 32 bits; a 64-bit value is a float
/// or a pair of words; memory is accessed in words, or in single bytes and halves where alignment demands it; and an
/// operation across lanes is one that the target can do on a word.
void lower_types(ir::Shader& shader, const Capabilities& target, ir::Workspace& workspace, ir::Simplifier simplifier);

}  // namespace kiln::opt
