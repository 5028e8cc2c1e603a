// Turns the IR's constructs into blocks and EXEC masks.
//
// A divergent construct saves the lanes with which to resume after it. Lanes that jump out of it are taken from that
// mask, and simply stay inactive until the construct that they jumped to restores its own. Whenever EXEC may have
// become empty, the wave skips to the innermost point at which waiting lanes resume. So a break may leave any number of
// constructs, with no flag in a register.
//
//   if (c) { A } else { B }               loop { A; if (c) break; B }
//
//     saved = s_and_saveexec c              saved = exec
//     A                                   header:
//     exec = saved & ~exec                  A
//     B                                     exec = exec & ~c; if none: goto end
//     exec = saved                          B; goto header
//                                         end: exec = saved
#include <algorithm>

#include "ir/trip_count.h"
#include "isa/amd/select/selector.h"

namespace kiln::amd {

using namespace ir;
using enum Opcode;

/// A boolean is in SGPRs even where it differs between lanes.
Bank Selector::graph_of(Value phi) const { return function_.type(phi) == kBool ? Bank::Scalar : plan_.facts[phi].bank; }

/// Calls `visit(phi, n)` for each word of the live phis after a marker that follow one graph.
void Selector::for_each_phi_word(Value join, Bank graph, const std::function<void(Value, uint32_t)>& visit) const {
  for (Value phi : function_.phis(join)) {
    for (uint32_t n = 0; plan_.facts[phi].live && graph_of(phi) == graph && n < word_count(phi); ++n) visit(phi, n);
  }
}

Operand Selector::phi_source(Value phi, uint32_t edge, uint32_t n) {
  const Value source = function_.arg(phi, std::min(edge, function_[phi].arg_count - 1));
  if (function_.op(source) == Op::Undef)
    return {.size = function_.type(phi) == kBool ? program_.mask_size() : uint8_t{1}};
  const Operand operand = word(source, n);
  return operand.is_constant() || operand.bank == graph_of(phi) ? operand : copy(operand, graph_of(phi));
}

void Selector::bind_phi_word(Value phi, uint32_t n, Operand operand) {
  if (n == 0) bindings_[phi].first = static_cast<uint32_t>(words_.size());
  words_.push_back(operand.is_none() ? Operand::constant(0, operand.size) : operand);
}

void Selector::find_outermost_targets() {
  outermost_target_.reset(function_.size());
  std::vector<Value> around;
  const auto reach = [&](Value target) {
    if (!around.empty()) outermost_target_[around.back()] = std::min(outermost_target_[around.back()], target);
  };
  for (Value value : function_.all()) {
    const Op op = function_.op(value);
    if (opens_construct(op)) {
      outermost_target_[value] = around.emplace_back(value);
    } else if (closes_construct(op)) {
      around.pop_back();
      reach(outermost_target_[function_.begin_of(value)]);
    } else if (op == Op::Break || op == Op::Demote || op == Op::Terminate) {
      reach(op == Op::Break ? function_.target_of(value) : kNone);
    }
  }
}

size_t Selector::depth_of(Value marker) const {
  const auto open_end = frames_.begin() + static_cast<ptrdiff_t>(depth_);
  return std::ranges::lower_bound(frames_.begin(), open_end, marker, {}, &Frame::marker) - frames_.begin();
}

/// An operand that equals EXEC, and so spares saving it, or none.
Operand Selector::known_exec() {
  const bool full_waves = abi_.stage == Stage::Compute && abi_.workgroup_lanes % abi_.wave_size == 0;
  if (full_waves && innermost_divergent() == nullptr) return Operand::constant(UINT32_MAX, program_.mask_size());
  return restored_epoch_ == exec_epoch_ ? restored_exec_ : Operand{};
}

Selector::Frame& Selector::open(Value marker) {
  const Operand lanes = function_[marker].is(flag::kDivergent) ? known_exec() : Operand{};
  if (depth_ == frames_.size()) frames_.emplace_back();
  Frame& frame = frames_[depth_++];
  frame.marker = marker;
  frame.divergent = function_[marker].is(flag::kDivergent);
  frame.in_then_arm = frame.lanes_escaped = false;
  frame.first_variable = static_cast<uint32_t>(variables_.size());
  const Value outermost = outermost_target_[marker];
  frame.first_changing = outermost == kNone ? 0 : frames_[depth_of(outermost)].first_variable + 1;
  frame.at_else.clear(frame.first_changing);
  frame.else_values.clear();
  for (Bank graph : kBanks) frame.at_end[graph].clear(frame.first_changing);
  const bool saves_now = frame.divergent && function_.op(marker) != Op::If;
  variables_.push_back(saves_now && lanes.is_none() ? compute_mask(masks::kMove, {program_.exec()}) : lanes);
  // At a divergent join a boolean is collected from the lanes as they arrive.
  for_each_phi_word(function_.end_of(marker), Bank::Scalar, [&](Value, uint32_t) {
    variables_.push_back(frame.divergent ? Operand::constant(0, program_.mask_size()) : Operand{});
  });
  frame.variable_end = static_cast<uint32_t>(variables_.size());
  return frame;
}

/// The active lanes take an edge to the construct's end, with its phi operands.
void Selector::carry(Frame& frame, uint32_t edge) {
  if (!reachable(Bank::Vector)) return;
  const Value end = function_.end_of(frame.marker);
  const bool prepared = edge == 1 && !frame.else_values.empty();
  uint32_t taken = 0;
  const auto source = [&](Value phi, uint32_t n) {
    return prepared ? frame.else_values[taken++] : phi_source(phi, edge, n);
  };
  uint32_t variable = frame.first_variable;
  for_each_phi_word(end, Bank::Scalar, [&](Value phi, uint32_t n) {
    const Operand value = source(phi, n);
    Operand& collected = variables_[++variable];
    if (!frame.divergent) {
      collected = value;
    } else if (!value.is_none() && !value.same_value(Operand::constant(0))) {
      collected =
          collected.is_constant()
              ? only_active(value)
              : compute_mask(masks::kOr, {collected, value.is_constant() ? program_.exec() : only_active(value)});
    }
  });
  Arrivals& lanes = frame.at_end[Bank::Vector];
  lanes.edges.push_back({block_, 0, static_cast<uint32_t>(lanes.values.size())});
  for_each_phi_word(end, Bank::Vector, [&](Value phi, uint32_t n) { lanes.values.push_back(source(phi, n)); });
}

Selector::Frame* Selector::innermost_divergent() {
  for (size_t depth = depth_; depth-- > 0;) {
    if (frames_[depth].divergent) return &frames_[depth];
  }
  return nullptr;
}

/// Outside all divergent constructs there is nothing to skip to, and no need: the last pixel to go ends the wave.
void Selector::skip_if_empty(Opcode opcode) {
  Frame* frame = innermost_divergent();
  if (frame == nullptr || block_ == kNoBlock) return;
  branch(opcode, true);
  leave_for_resumption(*frame, 1);
}

void Selector::close() {
  Frame& frame = frames_[--depth_];
  const Arrivals& lanes = frame.at_end[Bank::Vector];
  ++exec_epoch_;
  begin_join(frame.at_end[Bank::Scalar], frame.divergent ? std::span<const Arrival>() : lanes.edges);
  if (frame.divergent && block_ != kNoBlock) {
    write_exec(masks::kMove, {variables_[frame.first_variable]});
    restored_exec_ = variables_[frame.first_variable];
    restored_epoch_ = exec_epoch_;
    if (frame.lanes_escaped) skip_if_empty(s_cbranch_execz);
    continue_in_new_block(lanes.edges);
  }
  if (reachable(Bank::Vector)) {
    const Value end = function_.end_of(frame.marker);
    uint32_t position = frame.first_variable;
    for_each_phi_word(end, Bank::Scalar, [&](Value phi, uint32_t n) { bind_phi_word(phi, n, variables_[++position]); });
    position = 0;
    for_each_phi_word(end, Bank::Vector,
                      [&](Value phi, uint32_t n) { bind_phi_word(phi, n, merge(lanes, position++, Bank::Vector)); });
  }
  variables_.resize(frame.first_variable);
}

void Selector::emit_arm(Range range) {
  const SourceLine line_of_construct = program_.current_line;
  emit_range(range);
  if (reachable(Bank::Vector)) emit_moved_before(range.last);
  program_.current_line = line_of_construct;
}

/// Where the else arm would only copy, the copies are made before the branch, and the arm costs nothing.
void Selector::prepare_else_edge(Frame& frame) {
  const Value end = function_.end_of(frame.marker);
  for (Bank graph : kBanks) {
    for_each_phi_word(end, graph, [&](Value phi, uint32_t n) {
      const Operand source = phi_source(phi, 1, n);
      const bool needs_copy =
          source.is_constant() || (source.is_temp() && plan_.facts[function_.arg(phi, 1)].last_use > end);
      frame.else_values.push_back(needs_copy && (graph == Bank::Vector || !frame.divergent) ? copy(source, graph)
                                                                                            : source);
    });
  }
}

void Selector::emit_if(Value branch_marker) {
  emit_exports();
  if (function_.op(function_.arg(branch_marker, 0)) == LowOp::FirstLanes) return emit_first_lanes_if(branch_marker);
  Frame& frame = open(branch_marker);
  if (plan_.lacks_else(branch_marker)) prepare_else_edge(frame);
  const Value condition = function_.arg(branch_marker, 0);
  if (frame.divergent) {
    const Condition lanes = plan_.condition(condition);
    Operand& saved = variables_[frame.first_variable];
    if (saved.is_none() || only_jumps_out(branch_marker)) {
      saved = compute_mask(lanes.negated ? masks::kSaveAndNot : masks::kSaveAnd, {word(lanes.value)});
      ++exec_epoch_;
    } else {
      write_exec(lanes.negated ? masks::kAndNot : masks::kAnd, {program_.exec(), word(lanes.value)});
    }
    branch(s_cbranch_execz, true);
  } else {
    branch(set_scc(condition) ? s_cbranch_scc0 : s_cbranch_scc1);
  }
  const std::array<Arrival, 2> arms{{{block_, 0, 0}, {block_, 1, 0}}};
  leave(frame.at_else, 1, frame.variable_end);
  frame.in_then_arm = true;
  continue_in_new_block({arms.data(), 1});
  emit_arm(function_.arm(branch_marker, 0));
  carry(frame, 0);
  leave_for_resumption(frame, 0);
  frame.in_then_arm = false;

  const std::span<const Arrival> to_else{&arms[1], 1};
  ++exec_epoch_;
  begin_join(frame.at_else, frame.divergent ? std::span<const Arrival>() : to_else);
  if (frame.divergent) {
    Instr& flip = write_exec(masks::kAndNot, {variables_[frame.first_variable], program_.exec()});
    if (only_jumps_out(branch_marker)) {
      // What is left are the lanes that go on, so nothing needs restoring.
      flip.marks |= mark::kSccUsed;
      --depth_;
      skip_if_empty(s_cbranch_scc0);
      variables_.resize(frame.first_variable);
      return continue_in_new_block(to_else);
    }
    skip_if_empty(s_cbranch_execz);
    continue_in_new_block(to_else);
  }
  emit_arm(function_.arm(branch_marker, 1));
  carry(frame, 1);
  leave_for_resumption(frame, 0);
  close();
}

bool Selector::only_jumps_out(Value branch_marker) const {
  return function_.op(branch_marker) == Op::If && function_.ends_in_break(function_.arm(branch_marker, 0)) &&
         plan_.lacks_else(branch_marker) && function_.phis(function_.end_of(branch_marker)).size() == 0;
}

/// EXEC means nothing outside these ifs, so it is neither read before nor restored after.
void Selector::emit_first_lanes_if(Value branch_marker) {
  const Operand count = word(function_.arg(function_.arg(branch_marker, 0), 0));
  // The 32-bit form cannot give all 32 lanes, and a wave32 ignores the upper half of EXEC.
  emit(s_bfe_u64, {Operand::fixed(enc::code::kExecLo, 2)}, {Operand::constant(UINT32_MAX, 2), count}).marks |=
      mark::kSccUsed;
  ++exec_epoch_;
  branch(s_cbranch_scc0);
  Arrivals wave;
  leave(wave, 1, variables_.size());
  std::vector<Arrival> lanes{{block_, 0, 0}};
  continue_in_new_block(lanes);
  emit_arm(function_.arm(branch_marker, 0));
  const Arrival skipped{lanes[0].block, 1, 0};
  lanes.assign(reachable(Bank::Vector) ? 1 : 0, {block_, 0, 0});
  leave(wave, 0, variables_.size());
  // As after any if, the lanes that skip it pass through a block of their own.
  begin_join(wave, {});
  continue_in_new_block({&skipped, 1});
  lanes.push_back({block_, 0, 0});
  continue_in_new_block(lanes);
  ++exec_epoch_;
}

void Selector::emit_scope(Value scope) {
  Frame& frame = open(scope);
  emit_arm(function_.body(scope));
  carry(frame, UINT32_MAX);
  leave_for_resumption(frame, 0);
  close();
}

void Selector::emit_loop(Value loop) {
  Frame& frame = open(loop);
  std::vector<uint32_t> changing;
  for (uint32_t n = frame.first_changing; n < frame.variable_end; ++n) {
    if (!variables_[n].is_none()) changing.push_back(n);
  }
  const auto carried = [&](uint32_t edge) {
    PerBank<std::vector<Operand>> values;
    for (uint32_t n : changing) values[Bank::Scalar].push_back(variables_[n]);
    for (Bank graph : kBanks) {
      for_each_phi_word(loop, graph, [&](Value phi, uint32_t n) {
        values[graph].push_back(reachable(Bank::Vector) ? phi_source(phi, edge, n) : Operand{});
      });
    }
    return values;
  };

  const PerBank<std::vector<Operand>> initial = carried(0);
  const auto header = static_cast<uint32_t>(program_.blocks.size());
  program_.loops.push_back({{header, header}, loop_, estimate_trips(function_, loop).value_or(1)});
  loop_ = static_cast<uint32_t>(program_.loops.size() - 1);
  ++exec_epoch_;
  continue_in_new_block(std::array{Arrival{block_, 0, 0}});
  for (Bank graph : kBanks) {
    const Operand* first = initial[graph].data();
    const auto add_phi = [&] {
      const Operand result = program_.new_temp(graph, first->size);
      emit(Pseudo::Phi, {result}, {*first++, Operand{}}).source_count = 1;
      ++program_.blocks[header].phi_count;
      return result;
    };
    for (size_t n = 0; graph == Bank::Scalar && n < changing.size(); ++n) variables_[changing[n]] = add_phi();
    for_each_phi_word(loop, graph, [&](Value phi, uint32_t n) { bind_phi_word(phi, n, add_phi()); });
  }

  emit_arm(function_.body(loop));
  if (block_ != kNoBlock) add_back_edge(header, carried(1));
  end_block();
  program_.loops[loop_].blocks.last = static_cast<uint32_t>(program_.blocks.size());
  loop_ = program_.loops[loop_].parent;
  close();
}

/// Takes lanes from the masks of the frames from `outermost` up to `end`.
void Selector::remove_from_frames(Operand lanes, size_t outermost, size_t end) {
  for (size_t depth = outermost; depth < end; ++depth) {
    Frame& frame = frames_[depth];
    if (!frame.divergent) continue;
    variables_[frame.first_variable] = compute_mask(masks::kAndNot, {variables_[frame.first_variable], lanes});
    frame.lanes_escaped = true;
  }
}

void Selector::emit_break(Value jump) {
  const size_t target = depth_of(function_.target_of(jump));
  carry(frames_[target], function_[jump].get(field::kEdge));
  const bool flips_to_rest = frames_[depth_ - 1].in_then_arm && only_jumps_out(frames_[depth_ - 1].marker);
  remove_from_frames(program_.exec(), target + 1, flips_to_rest ? depth_ - 1 : depth_);
  size_t resumes = depth_ - 1;
  while (resumes > target && !frames_[resumes].divergent) --resumes;
  leave_for_resumption(frames_[resumes], 0);
  end_block();
}

/// While helpers run, a discarded lane joins them, so that its quad keeps its derivatives. `whole-quads` and
/// the lowering have seen to it that a terminated one then meets nothing that it could mislead. A demoted one must go
/// on computing, but only while its quad has a pixel: compilers emit demotion for a `discard` that guards an index.
void Selector::emit_discard(Value discard) {
  const Operand condition = word(function_.arg(discard, 0));
  const bool nested = innermost_divergent() != nullptr;
  if (!helpers_running_ && !nested) {
    write_exec(masks::kAndNot, {program_.exec(), condition}).marks |= mark::kSccUsed;
    emit(Pseudo::ExitIfNoPixels, {}, {});
    variables_[0] = compute_mask(masks::kMove, {program_.exec()});
    return;
  }
  Operand lanes = only_active(condition);
  variables_[0] = compute_mask(masks::kAndNot, {variables_[0], lanes});
  program_.code.back().marks |= mark::kSccUsed;
  emit(Pseudo::ExitIfNoPixels, {}, {});
  if (helpers_running_) {
    if (function_.op(discard) == Op::Terminate) return;
    lanes = compute_mask(masks::kNot, {compute_mask(masks::kWholeQuads, {variables_[0]})});
  }
  remove_from_frames(lanes, 0, depth_);
  write_exec(masks::kAndNot, {program_.exec(), lanes}).marks |= mark::kSccUsed;
  if (!nested) return;
  skip_if_empty(s_cbranch_scc0);
  continue_in_new_block(std::array{Arrival{block_, 0, 0}});
}

}  // namespace kiln::amd
