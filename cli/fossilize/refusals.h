// State that changes a pipeline's code in ways that Kiln cannot follow. All of it is judged from lists of what is
// known to do no harm, so that what Vulkan adds later is refused. Each function throws an Error that names the state.
#pragma once

#include <cstdint>

#include "cli/fossilize/node.h"

namespace kiln::cli::fossilize {

/// Of a pipeline's create info, wherever it has them.
uint64_t create_flags(const Node& pipeline);

void check_create_flags(const Node& pipeline);

/// Checks the pNext chain of any structure of a pipeline, or of its render pass.
void check_extensions(const Node& structure);

/// `parts` has the VkGraphicsPipelineLibraryFlagBitsEXT of the state that this create info gives and that matters.
void check_dynamic_state(const Node& pipeline, uint32_t parts, bool has_tessellation);

bool is_dynamic(const Node& pipeline, uint32_t state);

}  // namespace kiln::cli::fossilize
