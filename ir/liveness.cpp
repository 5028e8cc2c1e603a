#include "ir/liveness.h"

namespace kiln::ir {

/// Also marks the effects.
void Liveness::link(const Function& function) {
  Value open = kNone;
  Value joined = kNone;
  for (Value value : function.all()) {
    const Op op = function.op(value);
    if (has(op, trait::kFloating)) continue;
    links_[value].owner = op == Op::Phi ? joined : open;
    if (has(op, trait::kEffect)) live_[value] = 1;
    if (!has(op, trait::kControl)) continue;
    if (opens_construct(op)) {
      open = joined = value;
    } else if (closes_construct(op)) {
      joined = open;
      open = links_[open].owner;
    } else if (op == Op::Break) {
      Links& target = links_[function.target_of(value)];
      links_[value].next_break = target.next_break;
      target.next_break = value;
    }
  }
}

/// Marks what a phi, a construct or a break needs, and follows whatever the sweep has passed already.
void Liveness::mark_from(const Function& function, Value sweep) {
  const auto mark = [&](Value value) {
    if (value > sweep && live_[value] == 0) work_.push_back(value);
    live_[value] = 1;
  };
  for (Value value = sweep;; work_.pop_back()) {
    for (Value arg : function.args(value)) mark(arg);
    mark(links_[value].owner);
    mark(links_[value].next_break);
    if (work_.empty()) break;
    value = work_.back();
  }
}

void Liveness::compute(const Function& function) {
  live_.reset(function.size());
  links_.reset(function.size());
  link(function);
  // One sweep upwards finds nearly everything: only phis and control flow can need something further down.
  for (Value sweep{function.size() - 1}; sweep != kNone; sweep = previous(sweep)) {
    if (live_[sweep] == 0) continue;
    if (function.op(sweep) == Op::Phi || has(function.op(sweep), trait::kControl)) {
      mark_from(function, sweep);
      continue;
    }
    live_[links_[sweep].owner] = 1;
    const std::span<const Value> args = function.args(sweep);
    if (args.empty()) continue;
    // Most have one or two operands, and a loop's varying length would be mispredicted.
    live_[args.front()] = live_[args.back()] = 1;
    for (size_t n = 1; n + 1 < args.size(); ++n) live_[args[n]] = 1;
  }
}

}  // namespace kiln::ir
