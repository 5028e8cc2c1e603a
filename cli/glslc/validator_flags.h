// The flags of glslangValidator, which most projects' scripts call.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace kiln::cli {

/// The words of `kiln compile` or `kiln bake`, with those flags in the spelling of Kiln and glslc. Where the two tools
/// clash, what follows a flag tells which is meant. Throws Error, with the way to go, for one that Kiln lacks.
std::vector<std::string> translate_validator_flags(std::span<const std::string> words);

}  // namespace kiln::cli
