#pragma once

#include "isa/amd/select/blocks.h"
#include "isa/amd/select/emit.h"
#include "isa/amd/select/mask_stack.h"

namespace kiln::amd {

/// Emits the function from top to bottom, each value where the plan has placed it.
void emit_body(const Emission& e, Blocks& blocks, MaskStack& stack);

}  // namespace kiln::amd
