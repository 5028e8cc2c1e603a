#pragma once

#include "ir/builder.h"

namespace kiln::amd {

struct Lanes {
  uint32_t in_wave;
  bool shuffled_by_halves;  // A shuffle reaches only the reader's own 32 lanes, or only the other 32.
};

/// Builds a broadcast, shuffle, reduction or scan of any type from those that the chip does on words.
ir::Value build_across_lanes(ir::Builder& b, const ir::Proposal& proposal, Lanes lanes);

constexpr bool is_across_lanes(ir::Op op) { return op >= ir::Op::ReadFirst && op <= ir::Op::ExclusiveScan; }

}  // namespace kiln::amd
