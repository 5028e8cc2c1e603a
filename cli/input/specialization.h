// The argument of --spec.
#pragma once

#include <string>
#include <string_view>

#include "api/stage_input.h"

namespace kiln::cli {

/// Reads `ID=VALUE`, where the value is `true`, `false`, or a number as GLSL writes it. Throws Error.
api::Specialization parse_specialization(std::string_view text);

/// Text from which parse_specialization() gives the same value.
std::string spell_specialization(const api::Specialization& constant);

}  // namespace kiln::cli
