// One sweep upwards finds nearly everything, since operands stand above their users. Only phis and control flow can
// need something that the sweep has passed, and that is followed with a list of work.
#include "ir/liveness.h"

#include <utility>

namespace kiln::ir {
namespace {

/// The construct whose join a phi belongs to.
Value construct_of_phi(const Function& function, Value phi) {
  Value marker = phi;
  while (marker != kNone && !has(function.op(marker), trait::kControl)) marker = previous(marker);
  return closes_construct(function.op(marker)) ? function.begin_of(marker) : marker;
}

}  // namespace

/// Marks what a phi, a construct or a break needs, and follows whatever the sweep has passed already.
void Liveness::mark_from(const Function& function, Value sweep) {
  const auto mark = [&](Value value) {
    if (value > sweep && live_[value] == 0) work_.push_back(value);
    live_[value] = 1;
  };
  for (Value value = sweep;; work_.pop_back()) {
    function.visit_args(value, mark);
    mark(links_[index(value)].owner);
    mark(links_[index(value)].next_break);
    if (work_.empty()) break;
    value = work_.back();
  }
}

/// Passes a marker, a break or a phi inside the construct `open`, and returns the construct around what stands above.
Value Liveness::pass_control(const Function& function, Value sweep, Value open) {
  const Op op = function.op(sweep);
  Links& links = links_[index(sweep)];
  if (op == Op::Phi) {
    const bool is_last = index(next(sweep)) == function.size() || function.op(next(sweep)) != Op::Phi;
    links = {is_last ? construct_of_phi(function, sweep) : links_[index(next(sweep))].owner};
  } else if (op == Op::Break) {
    links = {open, std::exchange(links_[index(function.target_of(sweep))].next_break, sweep)};
  } else if (opens_construct(op)) {
    open = links.owner;
  } else if (closes_construct(op)) {
    links_[index(function.begin_of(sweep))] = {open};
    open = function.begin_of(sweep);
  }
  if (live_[sweep] != 0) mark_from(function, sweep);
  return open;
}

void Liveness::compute(const Function& function) {
  live_.reset(function.size());
  if (links_.size() < function.size()) links_.resize(function.size());
  // A store of a byte could alias the members, so the loop has its own pointers.
  uint8_t* const live = &live_[kNone];
  Links* const links = links_.data();
  const Inst* const insts = &function[kNone];
  Value open = kNone;
  for (uint32_t sweep = function.size() - 1; sweep != 0; --sweep) {
    const Inst& inst = insts[sweep];
    const uint32_t traits = traits_of(inst.op);
    if ((traits & trait::kControl) != 0 || inst.op == Op::Phi) {
      open = pass_control(function, Value{sweep}, open);
      continue;
    }
    const Value owner{index(open) & -uint32_t{(traits & trait::kFloating) == 0}};
    links[sweep] = {owner};
    if ((live[sweep] | (traits & trait::kEffect)) == 0) continue;
    const auto mark = [live](Value value) { live[index(value)] = 1; };
    mark(Value{sweep});
    mark(owner);
    if (inst.is_short()) {
      const auto [first, second, third] = inst.short_args;
      mark(first);
      mark(second);
      mark(third);
    } else {
      for (Value arg : function.args(Value{sweep})) mark(arg);
    }
  }
}

}  // namespace kiln::ir
