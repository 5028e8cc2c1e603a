// IR as text, which docs/internals/ir.md describes and parser.h reads back.
#pragma once

#include <string>

#include "ir/shader.h"

namespace kiln::ir {

// Values and labels are numbered afresh, in order. Invalid IR prints too, so that a fault can be looked at.
std::string print(const Shader& shader);
std::string print(const Function& function);
/// One line of print(function), without indentation or newline. It takes time linear in the function's size.
std::string print(const Function& function, Value value);

}  // namespace kiln::ir
