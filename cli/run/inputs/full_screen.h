// The vertex shader for a fragment shader that comes alone.
#pragma once

#include "cli/run/inputs/attributes.h"

namespace kiln::cli::run {

/// It draws one triangle over the whole frame, from three vertices and no buffer. Each input gets what square_vertex()
/// has at that pixel, except that z is 0. Throws a frontend::SourceError for a feed that is a file.
Shader full_screen_shader(std::span<const Feed> feeds);

}  // namespace kiln::cli::run
