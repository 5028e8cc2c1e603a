#pragma once

#include "ir/rebuilder.h"

namespace kiln::amd {

/// Does two operations on 16-bit floats in one packed instruction, where that saves instructions. Takes Low IR.
void pack_halves(ir::Function& function, ir::Workspace& workspace);

}  // namespace kiln::amd
