#include "isa/amd/select/mask_stack.h"

#include <algorithm>

namespace kiln::amd {

using enum Opcode;

MaskStack::MaskStack(MachineBuilder& code, Blocks& blocks, Exec& exec, bool full_waves)
    : code_(code), blocks_(blocks), exec_(exec), full_waves_(full_waves), variables_(1) {}

size_t MaskStack::depth_of(ir::Value name) const {
  const auto open_end = frames_.begin() + static_cast<ptrdiff_t>(depth_);
  const auto name_of = [](const Frame& frame) { return frame.construct.name; };
  return std::ranges::lower_bound(frames_.begin(), open_end, name, {}, name_of) - frames_.begin();
}

size_t MaskStack::innermost_divergent() const {
  for (size_t depth = depth_; depth-- > 0;) {
    if (frames_[depth].construct.divergent) return depth;
  }
  return kNoFrame;
}

/// Leaves along the linear graph, with the variables that the frame's construct may change.
void MaskStack::leave(const Frame& frame, Arrivals& target, uint32_t successor) {
  if (blocks_.current() == kNoBlock) return;
  target.add_edge(blocks_.current(), successor);
  target.values.insert(target.values.end(), variables_.begin() + frame.first_changing,
                       variables_.begin() + frame.variable_end());
}

/// Leaves for the next point at which the construct gives waiting lanes their turn.
void MaskStack::leave_for_waiting_lanes(Frame& frame, uint32_t successor) {
  leave(frame, frame.in_then_arm && frame.construct.divergent ? frame.wave_at_else : frame.wave_at_end, successor);
}

/// Begins the block at which edges made by `leave` arrive.
void MaskStack::join(const Frame& frame, const Arrivals& wave, std::span<const Arrival> lanes) {
  exec_.end_epoch();
  blocks_.begin(wave.edges, lanes);
  if (blocks_.current() == kNoBlock) return;
  variables_.resize(frame.first_changing);
  const size_t carried = wave.values_per_edge();
  for (uint32_t n = 0; n < carried; ++n) variables_.push_back(blocks_.merge(wave, n, Bank::Scalar));
}

/// Outside all divergent constructs there is nothing to skip to, and no need: the last pixel to go ends the wave.
void MaskStack::skip_if_empty(Opcode branch) {
  const size_t depth = innermost_divergent();
  if (depth == kNoFrame || blocks_.current() == kNoBlock) return;
  blocks_.branch(branch, true);
  leave_for_waiting_lanes(frames_[depth], 1);
}

size_t MaskStack::open(const Construct& construct) {
  const uint8_t mask_size = code_.program().mask_size();
  Operand saved;
  if (construct.divergent) {
    saved = full_waves_ && !is_in_divergent_construct() ? Operand::constant(UINT32_MAX, mask_size) : exec_.known();
    // An if saves EXEC with the instruction that enters its then arm.
    if (saved.is_none() && !construct.is_if) saved = exec_.save();
  }
  if (depth_ == frames_.size()) frames_.emplace_back();
  Frame& frame = frames_[depth_++];
  frame.construct = construct;
  frame.in_then_arm = frame.lanes_escaped = false;
  frame.saved = static_cast<uint32_t>(variables_.size());
  const bool discards = construct.outermost_target == ir::kNone;
  frame.first_changing = discards ? 0 : frames_[depth_of(construct.outermost_target)].saved + 1;
  for (Arrivals* arrivals : {&frame.wave_at_else, &frame.wave_at_end, &frame.lanes_at_end}) arrivals->clear();
  variables_.push_back(saved);
  variables_.resize(frame.variable_end(), construct.divergent ? Operand::constant(0, mask_size) : Operand{});
  return depth_ - 1;
}

Words MaskStack::close() {
  Frame& frame = top();
  leave_for_waiting_lanes(frame, 0);
  --depth_;
  const Arrivals& lanes = frame.lanes_at_end;
  if (frame.construct.divergent) {
    // The mask is restored in a block that only the wave passes through, since the lanes are still asleep.
    join(frame, frame.wave_at_end, {});
    if (blocks_.current() != kNoBlock) {
      exec_.restore(variables_[frame.saved]);
      if (frame.lanes_escaped) skip_if_empty(s_cbranch_execz);
      blocks_.go_on(lanes.edges);
    }
  } else {
    join(frame, frame.wave_at_end, lanes.edges);
  }
  results_.clear();
  if (blocks_.reachable(Bank::Vector)) {
    results_.assign(variables_.begin() + frame.saved + 1, variables_.begin() + frame.variable_end());
    const size_t carried = lanes.values_per_edge();
    for (uint32_t n = 0; n < carried; ++n) results_.push_back(blocks_.merge(lanes, n, Bank::Vector));
  }
  variables_.resize(frame.saved);
  return results_;
}

void MaskStack::fork(Frame& frame) {
  frame.fork = blocks_.current();
  leave(frame, frame.wave_at_else, 1);
  frame.in_then_arm = true;
  blocks_.go_on();
}

void MaskStack::enter_then(Operand mask, bool negated) {
  Frame& frame = top();
  Operand& saved = variables_[frame.saved];
  if (saved.is_none() || frame.construct.only_jumps_out) {
    saved = code_.compute_mask(negated ? masks::kSaveAndNot : masks::kSaveAnd, {mask});
    exec_.end_epoch();
  } else {
    exec_.write(negated ? masks::kAndNot : masks::kAnd, {exec_.lanes(), mask});
  }
  blocks_.branch(s_cbranch_execz, true);
  fork(frame);
}

/// The branch is never taken, and emission drops it.
void MaskStack::enter_then_with_lanes(uint32_t count) {
  exec_.write({s_bfm_b32, s_bfm_b64}, {Operand::constant(count), Operand::constant(0)});
  blocks_.branch(s_cbranch_execz, true);
  fork(top());
}

void MaskStack::enter_then_on_scc(bool taken_if) {
  blocks_.branch(taken_if ? s_cbranch_scc0 : s_cbranch_scc1);
  fork(top());
}

bool MaskStack::enter_else() {
  Frame& frame = top();
  leave_for_waiting_lanes(frame, 0);
  frame.in_then_arm = false;
  const std::array lanes{Arrival{frame.fork, 1}};
  if (!frame.construct.divergent) {
    join(frame, frame.wave_at_else, lanes);
    return true;
  }
  join(frame, frame.wave_at_else, {});
  Instr& flip = exec_.write(masks::kAndNot, {variables_[frame.saved], exec_.lanes()});
  if (frame.construct.only_jumps_out) {
    flip.marks |= mark::kSccUsed;
    --depth_;
    skip_if_empty(s_cbranch_scc0);
    variables_.resize(frame.saved);
  } else {
    skip_if_empty(s_cbranch_execz);
  }
  blocks_.go_on(lanes);
  return !frame.construct.only_jumps_out;
}

void MaskStack::enter_loop(PerBank<std::vector<Operand>>& phis, uint32_t trips) {
  Frame& frame = top();
  exec_.end_epoch();
  blocks_.begin_loop(trips);
  frame.loop_variables.clear();
  for (uint32_t n = frame.first_changing; n < frame.variable_end(); ++n) {
    if (variables_[n].is_none()) continue;
    frame.loop_variables.push_back(n);
    variables_[n] = blocks_.add_loop_phi(Bank::Scalar, variables_[n]);
  }
  for (Bank graph : kBanks) {
    for (Operand& phi : phis[graph]) phi = blocks_.add_loop_phi(graph, phi);
  }
}

void MaskStack::leave_loop(PerBank<std::vector<Operand>> next_values) {
  if (blocks_.current() != kNoBlock) {
    const std::vector<uint32_t>& changing = top().loop_variables;
    std::vector<Operand>& scalars = next_values[Bank::Scalar];
    scalars.insert(scalars.begin(), changing.size(), Operand{});
    std::ranges::transform(changing, scalars.begin(), [&](uint32_t n) { return variables_[n]; });
    blocks_.add_back_edge(next_values);
  }
  blocks_.end_loop();
}

void MaskStack::carry_scalar(size_t depth, uint32_t result, Operand value) {
  const Frame& frame = frames_[depth];
  Operand& collected = variables_[frame.saved + 1 + result];
  if (!frame.construct.divergent) {
    collected = value;
    return;
  }
  // The mask begins as the constant 0, so lanes for which the boolean is false or undefined have nothing to add.
  if (value.is_none() || value.same_value(Operand::constant(0))) return;
  if (collected.is_constant()) {
    collected = exec_.only_active(value);
  } else {
    const Operand added = value.is_constant() ? exec_.lanes() : exec_.only_active(value);
    collected = code_.compute_mask(masks::kOr, {collected, added});
  }
}

/// Takes lanes from the masks of the frames from `outermost` up to, and without, `end`.
void MaskStack::remove_from_masks(Operand lanes, size_t outermost, size_t end) {
  for (size_t depth = outermost; depth < end; ++depth) {
    Frame& frame = frames_[depth];
    if (!frame.construct.divergent) continue;
    variables_[frame.saved] = code_.compute_mask(masks::kAndNot, {variables_[frame.saved], lanes});
    frame.lanes_escaped = true;
  }
}

void MaskStack::jump(size_t depth) {
  const bool stay_in_innermost = top().in_then_arm && top().construct.only_jumps_out;
  remove_from_masks(exec_.lanes(), depth + 1, stay_in_innermost ? depth_ - 1 : depth_);
  size_t resumes = depth_ - 1;
  while (resumes > depth && !frames_[resumes].construct.divergent) --resumes;
  leave_for_waiting_lanes(frames_[resumes], 0);
  blocks_.end();
}

void MaskStack::drop(Operand lanes) {
  remove_from_masks(lanes, 0, depth_);
  exec_.write(masks::kAndNot, {exec_.lanes(), lanes}).marks |= mark::kSccUsed;
  if (!is_in_divergent_construct()) return;
  skip_if_empty(s_cbranch_scc0);
  blocks_.go_on();
}

}  // namespace kiln::amd
