#pragma once

#include <optional>
#include <string>

#include "ir/shader.h"

namespace kiln::ir {

/// The first rule of its level that the shader breaks, as "`instruction`: rule", or nothing if it is valid.
/// The instruction is spelled as in print(shader). Takes linear time.
[[nodiscard]] std::optional<std::string> validate(const Shader& shader);

}  // namespace kiln::ir
