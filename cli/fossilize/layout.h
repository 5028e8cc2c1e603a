// A captured pipeline's descriptor sets, push constants and immutable samplers.
#pragma once

#include <span>

#include "cli/fossilize/node.h"
#include "cli/fossilize/state.h"

namespace kiln::cli::fossilize {

/// Unites the layouts of a pipeline and of its libraries, each of which may leave out the others' sets. Throws Error.
void read_layout(std::span<const Node> pipelines, SharedObjects& objects, CapturedState& captured);

}  // namespace kiln::cli::fossilize
