#pragma once

#include "ir/builder.h"

namespace kiln::isa {

/// Builds a broadcast, shuffle, reduction or scan of any type from those that the chip does on words.
ir::Value build_across_lanes(ir::Builder& b, const ir::Proposal& proposal, uint32_t wave_size);

constexpr bool is_across_lanes(ir::Op op) { return op >= ir::Op::ReadFirst && op <= ir::Op::ExclusiveScan; }

}  // namespace kiln::isa
