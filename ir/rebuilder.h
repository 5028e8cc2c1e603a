// How a pass changes a function: it copies the function through a builder, and overrides the copying of what it is
// about. Dead code stays behind, and whatever the pass makes foldable is folded on the way, in the same linear walk.
// A range may be copied many times, which is all that unrolling takes. What is made for an instruction gets its source
// line.
#pragma once

#include <vector>

#include "ir/builder.h"
#include "ir/function.h"
#include "ir/liveness.h"

namespace kiln::ir {

/// The memory that passes share, and that a compiler keeps between shaders.
struct Workspace {
  Function spare;
  Builder builder;
  Liveness liveness;
  PerValue<Value> mapping;
  PerValue<uint8_t> change_reach;  // For how many more steps from an old value a rule might see a changed operation.
  std::vector<Value> args;
  std::vector<std::vector<Value>> idle_lists;  // For the values that edges bring.
};

class Rebuilder {
 public:
  using Values = std::span<const Value>;

  /// Computes liveness, which a pass may read before run().
  Rebuilder(Function& function, Workspace& workspace, Simplifier simplifier = nullptr);
  Rebuilder(const Rebuilder&) = delete;
  Rebuilder& operator=(const Rebuilder&) = delete;
  virtual ~Rebuilder() = default;

  /// Replaces the function by its copy.
  void run();

 protected:
  /// Writes the new function.
  virtual void visit_function() { visit_range(old.all()); }
  /// A live instruction that is no marker, jump, phi or constant. Returns the value that stands for it.
  virtual Value visit(Value value) { return copy(value); }
  virtual void visit_if(Value branch);
  /// Copies an arm and, if its end is reached, collects the values that it brings to the join.
  virtual void visit_arm(Value branch, uint32_t which, std::vector<Value>& values);
  virtual void visit_loop(Value loop);
  virtual void visit_scope(Value scope);
  virtual void visit_break(Value jump);

  // A join is named by the marker that its phis follow. A pass that splits or adds phis overrides both of these.
  /// Appends the values that the edge brings: an operand of each needed phi.
  virtual void collect_edge(Value join, uint32_t edge, std::vector<Value>& values);
  /// Takes the joined values, in the same order. They may be the builder's, so it must not make control flow.
  virtual void bind_join(Value join, Values values);

  /// Stops early where the rest is unreachable. Phis at the start of the range are skipped.
  void visit_range(Range range);
  /// The instruction as it is, on the new operands.
  Value copy(Value value);
  /// The new value that stands for an old one.
  Value map(Value value) {
    const Value mapped = mapping_[value];
    // One comparison, so that absent operands cost no branch of their own.
    const bool is_missing = index(mapped) < uint32_t{value != kNone};
    return is_missing ? map_floating(value) : mapped;
  }
  Value map_arg(Value value, uint32_t n) { return map(old.arg(value, n)); }
  void set(Value value, Value replacement) { mapping_[value] = replacement; }
  /// Says where the breaks from an old scope or loop go.
  void set_target(Value construct, Construct target) { set(construct, Value{static_cast<uint32_t>(target)}); }
  /// Whether a phi takes part in its join. A loop's phi that never changes does not.
  [[nodiscard]] bool is_needed(Value join, Value phi) const;
  /// Calls bind_join if the join is reached.
  void finish_join(Value join, Values values) {
    if (b.reachable()) bind_join(join, values);
  }

  const Function& old;
  Builder& b;
  const Liveness& live;

 private:
  Value map_floating(Value value);
  Value copy_long(Value value);
  [[nodiscard]] uint8_t change_reach_from(Value arg, Value mapped) const;

  Function& function_;
  Workspace& workspace_;
  PerValue<Value>& mapping_;
  Simplifier simplifier_;
  bool tracks_changes_ = false;  // The simplifier is asked only near a change.
};

}  // namespace kiln::ir
