// Operations across lanes, for a target that moves and combines only words.
#pragma once

#include "ir/builder.h"
#include "opt/lower/capabilities.h"

namespace kiln::opt {

/// Builds a broadcast, shuffle, reduction or scan of any type. A narrow value travels in a word and a wide one in two.
/// Products, and whatever combines 64 bits, become a loop over the active lanes.
ir::Value build_across_lanes(ir::Builder& b, const ir::Proposal& proposal, const Capabilities& target);

}  // namespace kiln::opt
