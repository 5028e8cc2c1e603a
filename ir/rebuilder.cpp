#include "ir/rebuilder.h"

#include <algorithm>
#include <utility>

#include "ir/diagnostic.h"

namespace kiln::ir {
namespace {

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

Rebuilder::Rebuilder(Function& function, Workspace& workspace, Simplifier simplifier, const OpSet& visited)
    : old(function),
      b(workspace.builder),
      live(workspace.liveness),
      function_(function),
      workspace_(workspace),
      mapping_(workspace.mapping),
      simplifier_(simplifier),
      visited_(visited) {
  workspace.liveness.compute(function);
}

void Rebuilder::run() {
  mapping_.reset(old.size(), kUnmapped);
  mapping_[kNone] = index(kNone);
  changed_anyway_ = old.simplified ? 0 : kChanged;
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
  const Value made = inst.op == Op::Const ? b.constant(inst.type, inst.imm) : b.undef(inst.type);
  mapping_[value] = index(made);
  return made;
}

/// To the rules, one load or input is as opaque as another. But it is a change if two values have become one: `x - y`
/// may now be `x - x`.
inline Rebuilder::Entry Rebuilder::entry_for_replacement(Op op, Value replacement, bool is_merged) const {
  const uint32_t traits = traits_of(op) | traits_of(b.function().op(replacement));
  return index(replacement) | (is_merged || (traits & (trait::kAlu | trait::kFloating)) != 0 ? kChanged : 0);
}

/// `fresh` is the value that a new instruction gets.
inline Rebuilder::Entry Rebuilder::entry_for_copy(Op op, Entry of_args, Value made, Value fresh) const {
  if (made == fresh) [[likely]] {
    return index(made) | (of_args >> 1 & kChanged);
  }
  // A component of a vector that has been put together is as old as that vector.
  return entry_for_replacement(op, made, op != Op::Extract || (of_args & kChanged) != 0);
}

inline Rebuilder::Entry Rebuilder::visit_instruction(Value value) {
  const Value fresh{b.function().size()};
  last_copied_ = kNone;
  const Value made = visit(value);
  const bool is_copy = value == last_copied_ && index(made) == (last_copy_ & kValueMask);
  return is_copy ? last_copy_ : entry_for_replacement(old.op(value), made, made < fresh);
}

void Rebuilder::set(Value value, Value replacement) {
  const bool stays_phi = old.op(value) == Op::Phi && b.function().op(replacement) == Op::Phi;
  mapping_[value] = index(replacement) | (stays_phi ? 0 : kChanged);
}

[[gnu::always_inline]] inline Rebuilder::Entry Rebuilder::copy_short(const Inst& inst) {
  const auto [x, y, z] = inst.short_args;
  Entry first = mapping_[x];
  Entry second = mapping_[y];
  Entry third = mapping_[z];
  if ((first | second | third) == kUnmapped) {
    for (Value arg : inst.short_args) map(arg);
    first = mapping_[x];
    second = mapping_[y];
    third = mapping_[z];
  }
  const Entry of_args = first | second | third | changed_anyway_;
  const Value fresh{b.function().size()};
  const Value made = b.emit_like(inst, Value{first & kValueMask}, Value{second & kValueMask}, Value{third & kValueMask},
                                 (of_args & kChanged) == 0);
  return entry_for_copy(inst.op, of_args, made, fresh);
}

[[gnu::noinline]] Rebuilder::Entry Rebuilder::copy_long(Value value) {
  const Inst& inst = old[value];
  std::vector<Value>& args = workspace_.args;
  args.clear();
  Entry of_args = 0;
  for (Value arg : old.args(value)) {
    args.push_back(map(arg));
    of_args |= mapping_[arg];
  }
  const Value fresh{b.function().size()};
  return entry_for_copy(inst.op, of_args, b.emit({inst.op, inst.type, args, inst.imm, inst.flags}), fresh);
}

Value Rebuilder::copy(Value value) {
  const Inst& inst = old[value];
  last_copy_ = inst.is_short() ? copy_short(inst) : copy_long(value);
  last_copied_ = value;
  return Value{last_copy_ & kValueMask};
}

void Rebuilder::visit_range(Range range) {
  SourceLine& line = b.function().current_line;
  const SourceLine line_of_construct = line;
  for (Value value = range.first; value < range.last && b.reachable(); value = next(value)) {
    const Inst& inst = old[value];
    const Op op = inst.op;
    line = inst.line;
    if (!has(op, trait::kControl)) {
      if (!live[value] || op == Op::Phi || has(op, trait::kFloating)) continue;
      if (visited_.has(op)) {
        mapping_[value] = visit_instruction(value);
      } else {
        mapping_[value] = inst.is_short() ? copy_short(inst) : copy_long(value);
      }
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
  map(condition);
  const Entry outside = mapping_[condition];
  if (!has(old.op(condition), trait::kFloating)) set(condition, b.boolean(which == 0));
  visit_range(old.arm(branch, which));
  mapping_[condition] = outside;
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
  b.jump(Construct{mapping_[target]}, values);
}

}  // namespace kiln::ir
