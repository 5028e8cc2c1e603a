// What the lowerings take for granted in High IR, beyond what ir::validate() checks. The SPIR-V reader keeps these
// rules by construction, so only text needs to be held to them.
#pragma once

#include "ir/shader.h"

namespace kiln::amd::text {

/// Takes valid High IR. Throws a BadInput error that quotes the first instruction that breaks a rule.
void check_lowerable(const ir::Shader& shader);

}  // namespace kiln::amd::text
