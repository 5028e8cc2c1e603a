#include "ir/rebuilder.h"

#include <algorithm>
#include <utility>

#include "ir/diagnostic.h"

namespace kiln::ir {
namespace {

/// How many instructions deep nearly all of a simplifier's rules look.
constexpr uint8_t kRuleReach = 4;

}  // namespace

Rebuilder::Rebuilder(Function& function, Workspace& workspace, Simplifier simplifier)
    : old(function),
      b(workspace.builder),
      live(workspace.liveness),
      function_(function),
      workspace_(workspace),
      mapping_(workspace.mapping),
      simplifier_(simplifier) {
  workspace.liveness.compute(function);
}

void Rebuilder::run() {
  mapping_.reset(old.size());
  workspace_.change_reach.reset(old.size());
  b.start(workspace_.spare, old.size(), simplifier_);
  workspace_.spare.level = old.level;
  workspace_.spare.target_ops = old.target_ops;
  workspace_.spare.float_mode = old.float_mode;
  visit_function();
  std::swap(function_, workspace_.spare);
}

Value Rebuilder::map_floating(Value value) {
  const Inst& inst = old[value];
  if (!has(inst.op, trait::kFloating))
    internal_error("%" + std::to_string(index(value)) + " is used before it is made");
  return mapping_[value] = b.emit({inst.op, inst.type, {}, inst.imm});
}

Value Rebuilder::copy(Value value) {
  std::vector<Value>& args = workspace_.args;
  const Inst& inst = old[value];
  if (args.size() < inst.arg_count) args.resize(inst.arg_count);
  uint8_t reach = 0;
  std::ranges::transform(old.args(value), args.begin(), [&](Value arg) {
    const Value mapped = map(arg);
    reach = std::max(reach, b.function().op(mapped) == old.op(arg) ? workspace_.change_reach[arg] : kRuleReach);
    return mapped;
  });

  const auto flags = static_cast<uint8_t>(inst.flags & ~flag::kDivergent);
  const Value fresh{b.function().size()};
  const Value made =
      b.emit({inst.op, inst.type, {args.data(), inst.arg_count}, inst.imm, flags, old.simplified && reach == 0});
  // A value that merges with another is a change too: `x - y` may now be `x - x`.
  workspace_.change_reach[value] = made != fresh ? kRuleReach : reach == 0 ? 0 : reach - 1;
  return made;
}

void Rebuilder::visit_range(Range range) {
  SourceLine& line = b.function().current_line;
  const SourceLine line_of_construct = line;
  for (Value value = range.first; value < range.last && b.reachable(); value = next(value)) {
    const Op op = old.op(value);
    line = old[value].line;
    if (!has(op, trait::kControl)) {
      if (live[value] && op != Op::Phi && !has(op, trait::kFloating)) set(value, visit(value));
    } else if (op == Op::Break) {
      visit_break(value);
    } else {
      if (live[value]) op == Op::If ? visit_if(value) : op == Op::Loop ? visit_loop(value) : visit_scope(value);
      value = old.end_of(value);
    }
  }
  line = line_of_construct;
}

bool Rebuilder::is_needed(Value join, Value phi) const {
  if (!live[phi]) return false;
  return old.op(join) != Op::Loop || (old.arg(phi, 1) != phi && old.arg(phi, 1) != old.arg(phi, 0));
}

void Rebuilder::collect_edge(Value join, uint32_t edge, std::vector<Value>& values) {
  for (Value phi : old.phis(join)) {
    if (is_needed(join, phi)) values.push_back(map_arg(phi, edge));
  }
}

void Rebuilder::bind_join(Value join, Values values) {
  size_t taken = 0;
  for (Value phi : old.phis(join)) {
    if (live[phi]) set(phi, is_needed(join, phi) ? values[taken++] : map_arg(phi, 0));
  }
}

void Rebuilder::visit_arm(Value branch, uint32_t which, std::vector<Value>& values) {
  // Inside the arm, the condition is known.
  const Value condition = old.arg(branch, 0);
  const Value outside = map(condition);
  if (!has(old.op(condition), trait::kFloating)) set(condition, b.boolean(which == 0));
  visit_range(old.arm(branch, which));
  set(condition, outside);
  if (b.reachable()) collect_edge(old.end_of(branch), which, values);
}

void Rebuilder::visit_if(Value branch) {
  // An arm that jumps goes first, so that the builder can put the other one after the if. An empty one goes last.
  const auto rank = [&](uint32_t which) {
    const Value last = old.last_in(old.arm(branch, which));
    return old.op(last) == Op::Break ? 0 : last != kNone ? 1 : 2;
  };
  const bool swapped = rank(1) < rank(0);
  const Value condition = map_arg(branch, 0);
  b.begin_if(swapped ? b.alu(Op::Not, condition) : condition, old[branch].get<Hint>(field::kHint));
  std::vector<Value> values;
  visit_arm(branch, swapped ? 1 : 0, values);
  b.begin_else(values);
  values.clear();
  visit_arm(branch, swapped ? 0 : 1, values);
  finish_join(old.end_of(branch), b.end_if(values));
}

void Rebuilder::visit_loop(Value loop) {
  const bool repeats = !old.ends_in_break(old.body(loop));
  std::vector<Value> values;
  collect_edge(loop, 0, values);
  set_target(loop, repeats ? b.begin_loop(values, old[loop].get<Hint>(field::kHint)) : b.begin_scope());
  bind_join(loop, values);
  visit_range(old.body(loop));
  values.clear();
  if (b.reachable()) collect_edge(loop, 1, values);
  finish_join(old.end_of(loop), repeats ? b.end_loop(values) : b.end_scope());
}

void Rebuilder::visit_scope(Value scope) {
  const Value end = old.end_of(scope);
  set_target(scope, b.begin_scope(old[scope].get<ScopeKind>(field::kScopeKind)));
  visit_range(old.body(scope));
  std::vector<Value> values;
  const Range phis = old.phis(end);
  if (b.reachable()) collect_edge(end, phis.size() == 0 ? 0 : old[phis.first].arg_count - 1, values);
  finish_join(end, b.end_scope(values));
}

void Rebuilder::visit_break(Value jump) {
  const Value target = old.target_of(jump);
  std::vector<Value> values;
  collect_edge(old.end_of(target), old[jump].get(field::kEdge), values);
  b.jump(Construct{index(mapping_[target])}, values);
}

}  // namespace kiln::ir
