// Between glslc's spellings and the parser's. CLI11 has no long options with one dash, so it knows -std as --std.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace kiln::cli {

/// The words as the parser takes them. Throws Error, with the reason, for a flag of glslc's or of glslangValidator's
/// that Kiln lacks.
std::vector<std::string> respell(std::span<const std::string> typed);

/// The parser's name for an option, as users type it.
std::string as_typed(const std::string& name);

}  // namespace kiln::cli
