// SPIR-V grows, and SPIRV-Tools calls whatever it does not know invalid. Such a module may well be valid.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln::frontend {

/// If SPIRV-Tools' assembler or validator complains of a name or a number that it does not know, the cause to give.
std::optional<std::string> describe_novelty(std::string_view complaint);

}  // namespace kiln::frontend
