#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace kiln::frontend {

/// Throws a SourceError for control flow that is plainly nested deeper than SPIR-V allows. It is for use before
/// validation, whose time grows with the square of the depth, or worse. The module need not be valid.
void check_nesting(std::span<const uint32_t> words, const std::string& name);

}  // namespace kiln::frontend
