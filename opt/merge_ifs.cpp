// Makes one if of several in a row that test the same condition. The phis between them vanish.
//
//   if c { A } else { B }; if c { C } else { D }    =>    if c { A; C } else { B; D }
#include <vector>

#include "opt/passes.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// What makes no code, such as the vector that gathers scalar phis, can be repeated in each arm.
bool is_free(Op op) { return has(op, trait::kFloating) || op == Op::Vec || op == Op::Extract; }

/// All that is free after an if's phis.
Range gap_after(const Function& function, Value branch) {
  Range gap{function.phis(function.end_of(branch)).last, function.phis(function.end_of(branch)).last};
  while (gap.last < function.all().last && is_free(function.op(gap.last))) gap.last = next(gap.last);
  return gap;
}

/// The if that follows this one and its gap, with the same condition, or kNone.
Value twin_of(const Function& function, Value branch) {
  const Value after = gap_after(function, branch).last;
  const bool is_twin = after < function.all().last && function.op(after) == Op::If &&
                       function.arg(after, 0) == function.arg(branch, 0) &&
                       function[after].get(field::kHint) == function[branch].get(field::kHint);
  return is_twin ? after : kNone;
}

/// An operation across lanes may rely on their having joined between the ifs.
bool looks_at_other_lanes(const Function& function, Value branch) {
  for (Value value : Range{branch, function.end_of(branch)}) {
    const Op op = function.op(value);
    if (op == Op::Barrier || has(op, trait::kCrossLane)) return true;
  }
  return false;
}

class Merger : public Rebuilder {
 public:
  Merger(Function& function, Context& context)
      : Rebuilder(function, context.workspace, simplifier_of(function), kNoOps) {
    merged_.reset(old.size());
  }

 private:
  void visit_if(Value branch) override {
    if (merged_[branch] != 0) return;
    std::vector<Value> row{branch};
    for (Value twin = twin_of(old, branch); twin != kNone && !looks_at_other_lanes(old, twin);
         twin = twin_of(old, twin)) {
      row.push_back(twin);
      merged_[twin] = 1;
    }
    if (row.size() == 1) return Rebuilder::visit_if(branch);

    b.begin_if(map_arg(branch, 0), old[branch].get<Hint>(field::kHint));
    b.begin_else(visit_arms(row, 0));
    const Values joined = b.end_if(visit_arms(row, 1));
    size_t taken = 0;
    if (b.reachable()) for_each_live_phi(row, [&](Value phi) { set(phi, joined[taken++]); });
  }

  /// Returns what the arms bring to the phis of all the ifs.
  std::vector<Value> visit_arms(Values row, uint32_t which) {
    std::vector<Value> values;
    for (const Value& branch : row) {
      visit_range(old.arm(branch, which));
      if (!b.reachable()) break;
      for_each_live_phi({&branch, 1}, [&](Value phi) { set(phi, values.emplace_back(map_arg(phi, which))); });
      if (branch != row.back()) visit_range(gap_after(old, branch));
    }
    return values;
  }

  void for_each_live_phi(Values row, const auto& visit) const {
    for (Value branch : row) {
      for (Value phi : old.phis(old.end_of(branch))) {
        if (live[phi]) visit(phi);
      }
    }
  }

  PerValue<uint8_t> merged_;
};

}  // namespace

bool merge_ifs(Shader& shader, Context& context) {
  const Function& function = shader.body;
  if (function.most(Op::If) < 2) return false;
  for (Value value : function.all()) {
    const Value twin = function.op(value) == Op::If ? twin_of(function, value) : kNone;
    if (twin == kNone || looks_at_other_lanes(function, twin)) continue;
    Merger(shader.body, context).run();
    return true;
  }
  return false;
}

}  // namespace kiln::opt
