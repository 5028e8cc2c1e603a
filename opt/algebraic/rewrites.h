// The rewrites that no pattern of a fixed shape can state. Each returns the better value, or kNone.
#pragma once

#include "ir/builder.h"
#include "opt/algebraic/rule.h"

namespace kiln::opt::rules {

/// A division or a remainder by a constant, as multiplications and shifts.
ir::Value divide_by_constant(ir::Builder& builder, const ir::Proposal& proposal);
/// An `or` that puts together the four bytes of one word in reverse, however its terms are grouped and masked.
ir::Value find_byte_swap(ir::Builder& builder, const ir::Proposal& proposal);
/// A `bit_select` or `byte_swap` in the reversal of a value with known zeros, whose first steps other rules dissolve.
ir::Value find_partial_reversal(ir::Builder& builder, const ir::Proposal& proposal);

/// A dot product of four.
inline constexpr uint32_t kMostRegroupedProducts = 4;
/// An `fadd` of products, in an order in which more of them fuse. A chain of more than `most_products` keeps its order.
ir::Value regroup_sum(ir::Builder& builder, ir::Value sum, UseCounts uses, uint32_t most_products);

ir::Value with_constant_last(ir::Builder& builder, ir::Value address);

}  // namespace kiln::opt::rules
