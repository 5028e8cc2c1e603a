// Turns a long chain of ifs, each of which ends an arm of the one before, into ifs in a row that break from one scope.
//
//   if a { A } else { if b { B } else { C } }    =>    scope { if a { A; break }; if b { B; break }; C }
//
// Such are `else if` and `?:`. Nested, each divergent level holds a lane mask until the end of the chain, and a few
// dozen fill the scalar registers. In a row they need two masks between them. An inner if's phis can only feed those of
// the if around it, so each break can take its values straight to the outermost join.
#include <algorithm>
#include <vector>

#include "opt/passes.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

bool nests_deeply(const Function& function, uint32_t levels) {
  if (function.most(Op::If) < levels) return false;
  uint32_t depth = 0;
  for (Value value : function.all()) {
    if (function.op(value) == Op::If && ++depth == levels) return true;
    if (function.op(value) == Op::EndIf) --depth;
  }
  return false;
}

class ChainFlattener : public Rebuilder {
 public:
  ChainFlattener(Function& function, Context& context)
      : Rebuilder(function, context.workspace, simplifier_of(function), kNoOps),
        shortest_chain_(context.options.costs.shortest_flattened_chain) {
    links_.reset(old.size());
    for (Value value : old.all()) {
      if (old.op(value) == Op::EndIf && live[old.begin_of(value)]) measure(old.begin_of(value));
    }
  }

  bool has_work = false;

 private:
  /// How the longest chain from an if goes on.
  struct Link {
    Value inner = kNone;
    uint32_t arm = 0;
    uint32_t length = 0;
  };

  void measure(Value branch) {
    Link& link = links_[branch];
    link.length = 1;
    for (uint32_t arm : {0U, 1U}) {
      const Value inner = final_if(old.arm(branch, arm));
      if (inner != kNone && links_[inner].length >= link.length) link = {inner, arm, links_[inner].length + 1};
    }
    has_work |= link.length >= shortest_chain_;
  }

  /// The if after which the range has nothing to do, or kNone.
  [[nodiscard]] Value final_if(Range range) const {
    for (Value value = range.last; value != range.first;) {
      value = previous(value);
      const Op op = old.op(value);
      if (op == Op::EndIf) return old.begin_of(value);
      const bool is_idle = op == Op::Phi || has(op, trait::kFloating) || (!has(op, trait::kControl) && !live[value]);
      if (!is_idle) break;
    }
    return kNone;
  }

  void visit_if(Value first) override {
    if (links_[first].length < shortest_chain_) return Rebuilder::visit_if(first);
    std::vector<Value> results;
    for (Value phi : old.phis(old.end_of(first))) {
      if (live[phi]) results.push_back(phi);
    }
    const Construct scope = b.begin_scope();
    for (Value branch = first; branch != kNone && b.reachable(); branch = links_[branch].inner) {
      const auto [inner, arm, length] = links_[branch];
      b.function().current_line = old[branch].line;
      leave_by_arm(branch, 1 - arm, scope, results);
      const Range rest = old.arm(branch, arm);
      visit_range({rest.first, inner != kNone ? inner : rest.last});
      results = brought_by_arm(branch, arm, results);
    }
    finish_join(old.end_of(first), b.end_scope(mapped(results)));
  }

  void leave_by_arm(Value branch, uint32_t arm, Construct scope, const std::vector<Value>& results) {
    const Value condition = map_arg(branch, 0);
    b.begin_if(arm == 0 ? condition : b.alu(Op::Not, condition), old[branch].get<Hint>(field::kHint));
    visit_range(old.arm(branch, arm));
    b.jump(scope, mapped(brought_by_arm(branch, arm, results)));
    b.begin_else();
    b.end_if();
  }

  /// The old values, with each phi of the if replaced by what one arm gives it.
  [[nodiscard]] std::vector<Value> brought_by_arm(Value branch, uint32_t arm, std::vector<Value> values) const {
    const Value end = old.end_of(branch);
    for (Value& value : values) {
      if (value > end && old.op(value) == Op::Phi) value = old.arg(value, arm);
    }
    return values;
  }

  std::vector<Value> mapped(std::vector<Value> values) {
    if (!b.reachable()) return {};
    for (Value& value : values) value = map(value);
    return values;
  }

  uint32_t shortest_chain_;
  PerValue<Link> links_;
};

}  // namespace

bool flatten_chains(Shader& shader, Context& context) {
  if (!nests_deeply(shader.body, context.options.costs.shortest_flattened_chain)) return false;
  ChainFlattener flattener(shader.body, context);
  if (flattener.has_work) flattener.run();
  return flattener.has_work;
}

}  // namespace kiln::opt
