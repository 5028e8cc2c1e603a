#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace kiln::frontend {

/// Throws a SourceError for control flow that is plainly nested deeper than the compiler takes. It is for use before
/// validation, which takes minutes over a depth of a thousand. The module need not be valid.
void check_nesting(std::span<const uint32_t> words, const std::string& name);

}  // namespace kiln::frontend
