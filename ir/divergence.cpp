// Starts from "all is uniform" and walks forward. A loop is walked again only when its back edge made a phi divergent,
// and a scope or loop when it turned divergent after a break had been judged to cross it.
#include "ir/divergence.h"

#include <vector>

namespace kiln::ir {
namespace {

class Analysis {
 public:
  explicit Analysis(Function& function) : function_(function) {}

  void walk(Range range) {
    for (Value value = range.first; value < range.last; value = next(value)) {
      const Op op = function_.op(value);
      if (has(op, trait::kAlu)) {
        function_[value].flags |= flags_of_args(value) & flag::kDivergent;
      } else if (opens_construct(op)) {
        walk_construct(value);
        value = function_.end_of(value);
      } else if (op == Op::Break) {
        judge_break(value);
      } else if (op != Op::Phi && yields_divergent(value)) {
        mark(value);
      }
    }
  }

 private:
  struct Open {
    Value marker;
    bool crossed_as_uniform = false;
  };

  [[nodiscard]] bool divergent(Value value) const { return function_[value].is(flag::kDivergent); }
  void mark(Value value) { function_[value].flags |= flag::kDivergent; }

  [[nodiscard]] uint8_t flags_of_args(Value value) const {
    uint8_t flags = 0;
    function_.visit_args(value, [&](Value arg) { flags |= function_[arg].flags; });
    return flags;
  }
  [[nodiscard]] bool any_arg_divergent(Value value) const { return (flags_of_args(value) & flag::kDivergent) != 0; }

  [[nodiscard]] bool yields_divergent(Value value) const {
    const Inst& inst = function_[value];
    if (has(inst.op, trait::kUniform)) return false;
    if (has(inst.op, trait::kDivergent) || inst.op == Op::Escape) return true;
    if (inst.op == Op::LoadBuiltin) return !is_uniform(inst.get<Builtin>(field::kBuiltin));
    // Another wave's store may fall between the lanes of a load. Only a coherent one is allowed to meet such a store.
    const bool may_tear = has(inst.op, trait::kLoad) && !inst.is(flag::kReadOnly) && inst.get<bool>(field::kCoherent);
    return may_tear || any_arg_divergent(value);
  }

  /// Returns whether a phi changed.
  bool judge_phis(Value join, bool lanes_arrive_apart) {
    bool changed = false;
    for (Value phi : function_.phis(join)) {
      if (divergent(phi) || !(lanes_arrive_apart || any_arg_divergent(phi))) continue;
      mark(phi);
      changed = true;
    }
    return changed;
  }

  void judge_break(Value jump) {
    const Value target = function_.target_of(jump);
    for (size_t depth = open_.size() - 1; open_[depth].marker != target; --depth) {
      if (divergent(open_[depth].marker)) {
        mark(jump);
        mark(target);
        return;
      }
      open_[depth].crossed_as_uniform = true;
    }
  }

  void walk_construct(Value marker) {
    open_.push_back({marker});
    if (function_.op(marker) == Op::If) {
      if (any_arg_divergent(marker)) mark(marker);
      walk(function_.arm(marker, 0));
      walk(function_.arm(marker, 1));
    } else {
      judge_phis(marker, false);
      for (bool again = true; again;) {
        const bool was_divergent = divergent(marker);
        walk(function_.body(marker));
        again = judge_phis(marker, false) || (divergent(marker) != was_divergent && open_.back().crossed_as_uniform);
      }
    }
    open_.pop_back();
    judge_phis(function_.end_of(marker), divergent(marker));
  }

  Function& function_;
  std::vector<Open> open_;
};

}  // namespace

void mark_divergence(Function& function) {
  for (Value value : function.all()) function[value].flags &= ~flag::kDivergent;
  Analysis(function).walk(function.all());
}

}  // namespace kiln::ir
