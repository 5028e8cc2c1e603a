#pragma once

#include <string_view>

#include "ir/shader.h"

namespace kiln::ir {

/// Reads the text that docs/internals/ir.md describes, as it stands: nothing is folded, and only validate() says
/// whether the result is legal. Throws a BadInput error that reads `line:column: cause`.
/// Low text needs the table of the target that it is for.
Shader parse(std::string_view text, TargetOps target_ops = {});

}  // namespace kiln::ir
