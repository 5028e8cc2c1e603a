#pragma once

#include "ir/rebuilder.h"
#include "ir/shader.h"
#include "isa/amd/encoding/chip.h"

namespace kiln::amd {

/// Turns each atomic sum, minimum or maximum of floats for which the chip has no instruction into a loop. Takes High
/// IR.
void emulate_float_atomics(ir::Shader& shader, const enc::Chip& chip, ir::Workspace& workspace);

}  // namespace kiln::amd
