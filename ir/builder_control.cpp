// The builder's control flow: markers, jumps and the phis at joins.
#include <algorithm>

#include "ir/builder.h"
#include "ir/diagnostic.h"

namespace kiln::ir {

void Builder::require_room_below(uint32_t levels) const {
  if (has_small_stack && levels >= kShallowNesting) throw StackTooSmall{};
  if (levels >= kMaxNesting)
    bad_input("control flow is nested deeper than the limit of " + std::to_string(kMaxNesting));
}

Builder::Frame& Builder::push_frame(Value marker) {
  require_room_below(depth_);
  if (++depth_ > frames_.size()) frames_.emplace_back();
  Frame& frame = top();
  frame.marker = marker;
  frame.edge_count = 0;
  frame.edge_values.clear();
  return frame;
}

void Builder::add_edge(Frame& frame, Values values) {
  if (!reachable_) return;
  if (frame.edge_values.size() != frame.edge_count * values.size()) {
    internal_error("the edges of a join bring different numbers of values");
  }
  for (Value value : values) frame.edge_values.push_back(value);
  ++frame.edge_count;
}

/// Writes an `else` or an end marker, and hides the values before it.
void Builder::close(Value marker, Op end) {
  const Value closing = function_->append(end, kVoid, {}, field::kBegin(marker));
  (*function_)[marker].set(end == Op::Else ? field::kElse : field::kEnd, closing);
  numbered_.hide({marker, closing});
}

/// The one value, made before the construct, that all edges bring or leave undefined; else kNone.
Value Builder::agreed_value(const Frame& frame, size_t position) {
  const size_t width = frame.edge_values.size() / frame.edge_count;
  Value agreed = frame.edge_values[position];
  for (size_t at = position + width; at < frame.edge_values.size(); at += width) {
    const Value value = frame.edge_values[at];
    if (function_->op(agreed) == Op::Undef) agreed = value;
    if (value != agreed && function_->op(value) != Op::Undef) return kNone;
  }
  return agreed < frame.marker || has(function_->op(agreed), trait::kFloating) ? agreed : kNone;
}

/// Whether each edge brings its own copy of one operation on a value from before the construct and a constant. That is
/// a counter which rises in every arm, and loops can only be counted if it rises after the join instead.
bool Builder::all_edges_step_alike(const Frame& frame, size_t position) const {
  const Function& function = *function_;
  const Value first = frame.edge_values[position];
  const Inst& step = function[first];
  if (!has(step.op, trait::kAlu) || step.arg_count != 2 || step.type == kBool) return false;
  if (function.arg(first, 0) > frame.marker || !function.is_constant(function.arg(first, 1))) return false;
  const size_t width = frame.edge_values.size() / frame.edge_count;
  for (size_t at = position + width; at < frame.edge_values.size(); at += width) {
    const Value other = frame.edge_values[at];
    if (function.op(other) != step.op || function[other].flags != step.flags) return false;
    if (!std::ranges::equal(function.args(other), function.args(first))) return false;
  }
  return frame.edge_count > 1;
}

/// A phi of phi_args_, or a recent one of the same join that equals it.
Value Builder::make_phi(Type type, Value first_phi) {
  uint32_t hash = 0;
  for (Value arg : phi_args_) hash = hash * 31 + index(arg);
  Value& recent = recent_phis_[hash % recent_phis_.size()];
  const bool of_this_join = recent >= first_phi && index(recent) < function_->size();
  if (!of_this_join || !std::ranges::equal(function_->args(recent), phi_args_))
    recent = function_->append(Op::Phi, type, phi_args_);
  return recent;
}

/// Ends the innermost construct with its phis. The dead edges are the last ones.
Builder::Values Builder::join(Op end, uint32_t dead_edges) {
  const Frame& frame = frames_[--depth_];
  const size_t width = frame.edge_count == 0 ? 0 : frame.edge_values.size() / frame.edge_count;
  // Nothing may stand between the marker and its phis, so their undefs are made first.
  for (size_t n = 0; n < width && dead_edges != 0; ++n) undef(type(frame.edge_values[n]));
  close(frame.marker, end);
  const Value first_phi{function_->size()};
  results_.clear();
  for (size_t n = 0; n < width; ++n) {
    Value result = agreed_value(frame, n);
    if (result == kNone && !all_edges_step_alike(frame, n)) {
      const Type phi_type = type(frame.edge_values[n]);
      phi_args_.clear();
      for (size_t at = n; at < frame.edge_values.size(); at += width) phi_args_.push_back(frame.edge_values[at]);
      if (dead_edges != 0) phi_args_.insert(phi_args_.end(), dead_edges, undef(phi_type));
      result = make_phi(phi_type, first_phi);
    }
    results_.push_back(result);
  }
  reachable_ = frame.edge_count != 0;
  for (size_t n = 0; n < width; ++n) {
    if (results_[n] != kNone) continue;
    const Inst step = (*function_)[frame.edge_values[n]];
    results_[n] = numbered_.intern(Head(step), step.short_args[0], step.short_args[1], kNone, 0);
  }
  return results_;
}

/// Ends a construct that was not written out, and that at most one edge leaves.
Builder::Values Builder::pass_through() {
  const Frame& frame = frames_[--depth_];
  reachable_ = frame.edge_count != 0;
  results_ = frame.edge_values;
  return results_;
}

void Builder::begin_if(Value condition, Hint hint) {
  if (reachable_ && function_->op(condition) == Op::Undef) condition = boolean(false);
  const bool known = !reachable_ || function_->is_constant(condition);
  Frame& frame = push_frame(known ? kNone : function_->append(Op::If, kVoid, {&condition, 1}, field::kHint(hint)));
  frame.else_reachable = reachable_ && !function_->is_constant(condition, 1);
  reachable_ = reachable_ && !function_->is_constant(condition, 0);
}

void Builder::begin_else(Values from_then) {
  Frame& frame = top();
  add_edge(frame, from_then);
  if (frame.marker != kNone) {
    close(frame.marker, Op::Else);
    if (!reachable_) {
      close(frame.marker, Op::EndIf);
      frame.marker = kNone;
    }
  }
  reachable_ = frame.else_reachable;
}

Builder::Values Builder::end_if(Values from_else) {
  Frame& frame = top();
  add_edge(frame, from_else);
  const Value marker = frame.marker;
  if (marker == kNone) return pass_through();
  const Values results = join(Op::EndIf, 2 - frame.edge_count);
  const Function& function = *function_;
  const Value end = function.end_of(marker);
  if (function.phis(end).size() == 0 && function.last_in(function.arm(marker, 0)) == kNone &&
      function.last_in(function.arm(marker, 1)) == kNone) {
    for (Value empty : {function.else_of(marker), end, marker}) erase(empty);
  }
  return results;
}

Construct Builder::begin_scope(ScopeKind kind) {
  push_frame(reachable_ ? function_->append(Op::Scope, kVoid, {}, field::kScopeKind(kind)) : kNone);
  return Construct{depth_ - 1};
}

Builder::Values Builder::end_scope(Values falling_out) {
  Frame& frame = top();
  if (frame.marker == kNone) return pass_through();
  bool falls_out = reachable_;
  add_edge(frame, falling_out);
  // A break that ends the body only does what falling out would, and its edge is the last one either way.
  const Value last = falls_out ? kNone : function_->last_in({next(frame.marker), Value{function_->size()}});
  if (function_->op(last) == Op::Break && function_->target_of(last) == frame.marker) {
    erase(last);
    falls_out = true;
  }
  if (frame.edge_count > (falls_out ? 1 : 0)) return join(Op::EndScope, falls_out ? 0 : 1);
  erase(frame.marker);
  return pass_through();
}

Construct Builder::begin_loop(std::span<Value> carried, Hint hint) {
  push_frame(reachable_ ? function_->append(Op::Loop, kVoid, {}, field::kHint(hint)) : kNone);
  if (reachable_) {
    for (Value& value : carried) {
      const std::array args{value, value};
      value = function_->append(Op::Phi, type(value), args);
    }
  }
  return Construct{depth_ - 1};
}

Builder::Values Builder::end_loop(Values carried) {
  const Value marker = top().marker;
  if (marker == kNone) return pass_through();
  if (reachable_) {
    const Range phis = function_->phis(marker);
    if (phis.size() != carried.size()) internal_error("a loop ends with other values than it began with");
    for (Value phi : phis) function_->args(phi)[1] = carried[index(phi) - index(phis.first)];
  }
  return join(Op::EndLoop, 0);
}

void Builder::jump(Construct target, Values values) {
  if (!reachable_) return;
  Frame& frame = frames_[static_cast<uint32_t>(target)];
  function_->append(Op::Break, kVoid, {}, field::kTarget(frame.marker) | field::kEdge(frame.edge_count));
  add_edge(frame, values);
  reachable_ = false;
}

}  // namespace kiln::ir
