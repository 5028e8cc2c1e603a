// The text that SPIR-V modules hold, numbered as their line information numbers it.
#pragma once

#include <span>
#include <vector>

#include "isa/object/trace.h"
#include "spirv_in/source_lines.h"

namespace kiln::api {

/// Gives a file for each text. What follows a `#line` takes its numbers, and goes to the file that it names.
std::vector<object::SourceFile> number_sources(std::span<const spirv_in::SourceText> texts);

}  // namespace kiln::api
