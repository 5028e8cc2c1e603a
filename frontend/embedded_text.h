// Mends the source text and file names that glslang puts into a module with debug information.
#pragma once

#include <deque>

#include "frontend/frontend.h"
#include "frontend/includer.h"

namespace kiln::frontend {

/// In a string, glslang 12 turns each byte that follows a non-ASCII one in its word into 0xff. That loses line ends,
/// and can lose the string's end. So the files' names and texts are written anew.
Words with_exact_text(const Words& words, const std::deque<SourceFile>& files);

}  // namespace kiln::frontend
