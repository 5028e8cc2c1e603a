#include "ir/rebuilder.h"

#include <algorithm>
#include <utility>

#include "ir/diagnostic.h"

namespace kiln::ir {
namespace {

/// How many instructions deep nearly all of a simplifier's rules look.
constexpr uint8_t kRuleReach = 4;

/// A value that merges with another is a change too: `x - y` may now be `x - x`.
uint8_t reach_after(uint8_t reach_of_args, bool is_new) {
  return is_new ? reach_of_args - uint8_t{reach_of_args != 0} : kRuleReach;
}

/// An empty list, whose memory goes back to the workspace.
class BorrowedList {
 public:
  explicit BorrowedList(Workspace& workspace) : idle_(workspace.idle_lists) {
    if (idle_.empty()) return;
    values = std::move(idle_.back());
    idle_.pop_back();
    values.clear();
  }
  BorrowedList(const BorrowedList&) = delete;
  BorrowedList& operator=(const BorrowedList&) = delete;
  ~BorrowedList() {
    if (idle_.size() < idle_.capacity()) idle_.push_back(std::move(values));  // Growing could throw.
  }

  std::vector<Value> values;

 private:
  std::vector<std::vector<Value>>& idle_;
};

/// More levels than most shaders have.
constexpr size_t kKeptLists = 32;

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
  tracks_changes_ = simplifier_ != nullptr && old.simplified;
  if (tracks_changes_) workspace_.change_reach.reset(old.size());
  workspace_.idle_lists.reserve(kKeptLists);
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
  return mapping_[value] = inst.op == Op::Const ? b.constant(inst.type, inst.imm) : b.undef(inst.type);
}

[[gnu::always_inline]] inline uint8_t Rebuilder::change_reach_from(Value arg, Value mapped) const {
  const Op now = b.function().op(mapped);
  // To the rules, one load or input is as opaque as another.
  const uint32_t seen = (traits_of(now) | traits_of(old.op(arg))) & (trait::kAlu | trait::kFloating);
  const bool is_changed = (now != old.op(arg) ? seen : 0) != 0;
  return std::max<uint8_t>(workspace_.change_reach[arg], uint8_t{is_changed} * kRuleReach);
}

Value Rebuilder::copy(Value value) {
  const Inst& inst = old[value];
  if (!inst.is_short()) return copy_long(value);
  const ShortArgs& args = inst.short_args;
  const ShortArgs mapped{map(args[0]), map(args[1]), map(args[2])};
  if (!tracks_changes_) return b.emit_like(inst, mapped[0], mapped[1], mapped[2], false);

  const uint8_t reach = std::max(std::max(change_reach_from(args[0], mapped[0]), change_reach_from(args[1], mapped[1])),
                                 change_reach_from(args[2], mapped[2]));
  const Value fresh{b.function().size()};
  const Value made = b.emit_like(inst, mapped[0], mapped[1], mapped[2], reach == 0);
  workspace_.change_reach[value] = reach_after(reach, made == fresh);
  return made;
}

Value Rebuilder::copy_long(Value value) {
  const Inst& inst = old[value];
  std::vector<Value>& args = workspace_.args;
  args.clear();
  uint8_t reach = 0;
  for (Value arg : old.args(value)) {
    args.push_back(map(arg));
    if (tracks_changes_) reach = std::max(reach, change_reach_from(arg, args.back()));
  }
  const Value fresh{b.function().size()};
  const Value made = b.emit({inst.op, inst.type, args, inst.imm, static_cast<uint8_t>(inst.flags & ~flag::kDivergent)});
  if (tracks_changes_) workspace_.change_reach[value] = reach_after(reach, made == fresh);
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
  BorrowedList list(workspace_);
  std::vector<Value>& values = list.values;
  visit_arm(branch, swapped ? 1 : 0, values);
  b.begin_else(values);
  values.clear();
  visit_arm(branch, swapped ? 0 : 1, values);
  finish_join(old.end_of(branch), b.end_if(values));
}

void Rebuilder::visit_loop(Value loop) {
  const bool repeats = !old.ends_in_break(old.body(loop));
  BorrowedList list(workspace_);
  std::vector<Value>& values = list.values;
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
  BorrowedList list(workspace_);
  std::vector<Value>& values = list.values;
  const Range phis = old.phis(end);
  if (b.reachable()) collect_edge(end, phis.size() == 0 ? 0 : old[phis.first].arg_count - 1, values);
  finish_join(end, b.end_scope(values));
}

void Rebuilder::visit_break(Value jump) {
  const Value target = old.target_of(jump);
  BorrowedList list(workspace_);
  std::vector<Value>& values = list.values;
  collect_edge(old.end_of(target), old[jump].get(field::kEdge), values);
  b.jump(Construct{index(mapping_[target])}, values);
}

}  // namespace kiln::ir
