// How a pass changes a function: it copies the function through a builder, and overrides the copying of what it is
// about. Dead code stays behind, and whatever the pass makes foldable is folded on the way, in the same linear walk.
// A range may be copied many times, which is all that unrolling takes. What is made for an instruction gets its source
// line.
#pragma once

#include <vector>

#include "ir/builder.h"
#include "ir/function.h"
#include "ir/liveness.h"
#include "ir/op_set.h"

namespace kiln::ir {

/// The memory that passes share, and that a compiler keeps between shaders.
struct Workspace {
  Function spare;
  Builder builder;
  Liveness liveness;
  PerValue<uint32_t> mapping;
  std::vector<Value> args;
  std::vector<std::vector<Value>> idle_lists;  // For the values that edges bring.
};

class Rebuilder {
 public:
  using Values = std::span<const Value>;

  /// Computes liveness, which a pass may read before run(). Operations that are not in `visited` are copied without a
  /// call of visit(), which is faster. The set must outlive the pass.
  Rebuilder(Function& function, Workspace& workspace, Simplifier simplifier = nullptr, const OpSet& visited = kAllOps);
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
    const Entry entry = mapping_[value];
    return entry == kUnmapped ? map_floating(value) : Value{entry & kValueMask};
  }
  Value map_arg(Value value, uint32_t n) { return map(old.arg(value, n)); }
  void set(Value value, Value replacement);
  /// Says where the breaks from an old scope or loop go.
  void set_target(Value construct, Construct target) { mapping_[construct] = static_cast<Entry>(target); }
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
  /// The new value for an old one. Above it is a run of ones: one for each further step at which a rule might see a
  /// changed operation. So the `or` of the operands' entries tells whether the simplifier must be asked again.
  using Entry = uint32_t;
  static constexpr Entry kUnmapped = ~Entry{0};
  /// Nearly all of a simplifier's rules look at most four instructions deep.
  static constexpr Entry kChanged = 0b1111U << 24;

  Value map_floating(Value value);
  Entry visit_instruction(Value value);
  Entry copy_short(const Inst& inst);
  Entry copy_long(Value value);
  [[nodiscard]] Entry entry_for_copy(Op op, Entry of_args, Value made, Value fresh) const;
  [[nodiscard]] Entry entry_for_replacement(Op op, Value replacement, bool is_merged) const;

  Function& function_;
  Workspace& workspace_;
  PerValue<Entry>& mapping_;
  Simplifier simplifier_;
  const OpSet& visited_;
  Entry changed_anyway_ = 0;   // kChanged if the old function has not met the simplifier.
  Value last_copied_ = kNone;  // By copy(), whose caller may yet choose another value to stand for it.
  Entry last_copy_ = 0;
};

}  // namespace kiln::ir
