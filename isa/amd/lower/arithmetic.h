#pragma once

#include "ir/builder.h"

namespace kiln::amd {

/// Builds an arithmetic operation that only the High level has from those that the chip has.
ir::Value expand_arithmetic(ir::Builder& b, ir::Op op, ir::Value x, ir::Value y);

/// For a chip without that instruction.
ir::Value dot_of_bytes(ir::Builder& b, bool is_signed, ir::Value x, ir::Value y);

}  // namespace kiln::amd
