// The passes on High IR. api/pipeline.cpp puts them in order, and docs/internals/passes.md walks through them.
#pragma once

#include "ir/rebuilder.h"
#include "ir/shader.h"
#include "opt/costs.h"

namespace kiln::opt {

/// All that the passes know about the target. Two targets with equal options can share their results.
struct Options {
  /// A helper lane's input sample mask is 0, and no other lane's is.
  bool sample_mask_marks_helpers = false;
  Costs costs;

  bool operator==(const Options&) const = default;
};

struct Context {
  ir::Workspace& workspace;
  Options options;
  /// Set unless `scalarize-phis` is disabled: `variables-to-ssa` then makes scalar phis at once, which saves a walk.
  bool scalar_phis = false;
};

// Each returns whether it may have changed anything, and leaves at once if it finds nothing to do.

/// A lowering: removes every escape, and every variable that is only indexed by constants.
bool variables_to_ssa(ir::Shader& shader, Context& context);
/// A lowering: makes exact all that an invariant output depends on.
bool propagate_invariance(ir::Shader& shader, Context& context);
bool scalarize_phis(ir::Shader& shader, Context& context);
bool loop_last_continue(ir::Shader& shader, Context& context);
/// Clamps the count of a loop over a remainder to the range that the ifs around it imply.
bool bound_remainders(ir::Shader& shader, Context& context);
bool unroll(ir::Shader& shader, Context& context);
/// A lowering: turns dynamically indexed variables that hold only constants into constant data.
bool constant_tables(ir::Shader& shader, Context& context);
/// Reads a dynamically indexed copy of read-only memory from that memory.
bool forward_copies(ir::Shader& shader, Context& context);
/// Turns small dynamically indexed variables into selects.
bool small_arrays(ir::Shader& shader, Context& context);
bool merge_ifs(ir::Shader& shader, Context& context);
bool if_to_select(ir::Shader& shader, Context& context);
bool algebraic(ir::Shader& shader, Context& context);
/// Regroups integer sums and products, so that indices share their work and leave more of it to uniform values.
bool regroup(ir::Shader& shader, Context& context);
bool forward_loads(ir::Shader& shader, Context& context);
bool intrinsics(ir::Shader& shader, Context& context);
/// Turns the products of a counter that each lane computes into counters of their own.
bool reduce_strength(ir::Shader& shader, Context& context);
/// Removes dead code and control flow, and narrows fetches to the channels that are used.
bool dead_code(ir::Shader& shader, Context& context);
/// Moves a discard above the work that it does not depend on.
bool early_discard(ir::Shader& shader, Context& context);
/// Puts long chains of `else if` in a row, so that their levels need no lane mask each.
bool flatten_chains(ir::Shader& shader, Context& context);

/// A lowering for fragment shaders: keeps quads together for derivatives, and the lanes that it adds harmless.
bool whole_quads(ir::Shader& shader, Context& context);

/// Starts the fetches of a row of ifs before it uses any of them.
bool overlap_fetches(ir::Shader& shader, Context& context);

/// Removes the outputs that the next stage does not read, and packs the others.
bool link_varyings(ir::Shader& producer, ir::Shader& consumer, Context& context);
/// Its part for a consumer of the tessellation and geometry stages.
bool link_arrayed(ir::Shader& producer, ir::Shader& consumer, Context& context);

/// The rewrite rules of `algebraic`, for any builder.
ir::Value simplify(ir::Builder& builder, const ir::Proposal& proposal);

}  // namespace kiln::opt
