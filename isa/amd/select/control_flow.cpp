// Walks the IR's tree of constructs. It tells the mask stack where each begins and ends, turns phis into the values
// that edges carry, and hands every other instruction to its emitter. Code that no lane can reach is not emitted.
#include "isa/amd/select/control_flow.h"

#include <algorithm>

#include "ir/trip_count.h"
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/edges.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// For each construct, the outermost one that lanes jump to from inside it, or itself; kNone if it discards.
PerValue<Value> find_outermost_targets(const Plan& plan) {
  const Function& function = *plan.function;
  PerValue<Value> targets;
  if (!function.may_have_traits(trait::kControl)) return targets;
  targets.reset(function.size());
  Buffer<Value> around;
  const auto reach = [&](Value target) {
    if (!around.empty()) targets[around.back()] = std::min(targets[around.back()], target);
  };
  for (Value value : plan.controls) {
    const Op op = function.op(value);
    if (opens_construct(op)) {
      targets[value] = around.push_back(value);
    } else if (closes_construct(op)) {
      around.pop_back();
      reach(targets[function.begin_of(value)]);
    } else if (op == Op::Break || op == Op::Demote || op == Op::Terminate) {
      reach(op == Op::Break ? function.target_of(value) : kNone);
    }
  }
  return targets;
}

class TreeWalk {
 public:
  TreeWalk(const Emission& e, Blocks& blocks, MaskStack& stack)
      : e_(e), function_(e.function), blocks_(blocks), stack_(stack), targets_(find_outermost_targets(e.plan)) {}

  void emit_range(Range range) {
    for (Value value = has_lanes() ? range.first : range.last; value < range.last; value = next(value)) {
      const opt::Placement::Fact& fact = e_.plan.placement[value];
      const Op op = function_.op(value);
      if (fact.needed && fact.anchor == value && op != Op::Phi) {
        if (fact.first_moved != kNone) emit_moved_before(value);
        emit_value(value);
        if (has(op, trait::kControl | trait::kEffect) && !has_lanes()) break;
      }
      if (opens_construct(op)) value = function_.end_of(value);
    }
    flush_exports();
  }

 private:
  [[nodiscard]] bool has_lanes() const { return blocks_.reachable(Bank::Vector); }

  void emit_moved_before(Value anchor) {
    const opt::Placement& placement = e_.plan.placement;
    for (Value moved = placement[anchor].first_moved; moved != kNone; moved = placement[moved].next_moved)
      emit_value(moved);
  }

  [[gnu::always_inline]] void emit_value(Value value) {
    const Inst& inst = function_[value];
    e_.code.program().current_line = inst.line;
    if (const Value twin = e_.plan.placement[value].twin; twin != kNone) {
      e_.values.bind_as(value, twin);
    } else if (has(inst.op, trait::kControl)) {
      emit_control(value);
    } else if (inst.op == LowOp::Export) {
      exports_.push_back(value);
    } else {
      emit_instruction(e_, value);
    }
  }

  [[gnu::noinline]] void emit_control(Value marker) {
    switch (function_.op(marker)) {
      case Op::If: return emit_if(marker);
      case Op::Scope: return emit_scope(marker);
      case Op::Loop: return emit_loop(marker);
      default: return emit_break(marker);
    }
  }

  /// Exports wait for the next if or the end of their arm, so that they go out together.
  void flush_exports() {
    if (exports_.empty()) return;
    emit_exports(e_, exports_);
    exports_.clear();
  }

  void emit_arm(Range range) {
    const SourceLine line_of_construct = e_.code.program().current_line;
    emit_range(range);
    if (has_lanes()) emit_moved_before(range.last);
    e_.code.program().current_line = line_of_construct;
  }

  /// Returns the construct's depth.
  size_t open(Value marker) {
    MaskStack::Construct construct{.name = marker, .outermost_target = targets_[marker]};
    construct.is_if = function_.op(marker) == Op::If;
    construct.divergent = function_[marker].is(flag::kDivergent);
    construct.only_jumps_out = construct.is_if && construct.divergent && only_jumps_out(function_, marker);
    for_each_phi_word(e_, function_.end_of(marker),
                      [&](PhiWord word) { construct.scalar_results += word.graph == Bank::Scalar ? 1 : 0; });
    return stack_.open(construct);
  }

  void close(Value marker) {
    const Words results = stack_.close();
    if (results.empty()) return;
    size_t taken = 0;
    for_each_phi_word(e_, function_.end_of(marker), [&](PhiWord word) {
      const Operand result = results[taken++];
      e_.values.bind_word(word.phi, word.n, result.is_none() ? Operand::constant(0, result.size) : result);
    });
  }

  /// The active lanes take an edge to the end of a construct, with its phi operands, which may have been prepared.
  void carry(Value marker, size_t depth, uint32_t edge, Words prepared = {}) {
    if (!has_lanes()) return;
    stack_.begin_edge(depth);
    uint32_t position = 0;
    for_each_phi_word(e_, function_.end_of(marker), [&](PhiWord word) {
      const Operand source = prepared.empty() ? phi_source(e_, word, edge) : prepared[position];
      word.graph == Bank::Scalar ? stack_.carry_scalar(depth, position, source) : stack_.carry_vector(depth, source);
      ++position;
    });
  }

  void emit_if(Value branch) {
    flush_exports();
    const Value condition = function_.arg(branch, 0);
    if (function_.op(condition) == LowOp::FirstLanes) return emit_first_lanes_if(branch);
    const size_t depth = open(branch);
    const size_t first_early = early_.enter(branch);
    if (const uint32_t count = fixed_lane_count(e_.plan, branch); count != 0) {
      stack_.enter_then_with_lanes(count);
    } else if (function_[branch].is(flag::kDivergent)) {
      const Condition lanes = e_.plan.condition(condition);
      stack_.enter_then(e_.values.word(lanes.value), lanes.negated);
    } else {
      stack_.enter_then_on_scc(set_scc(e_, condition));
    }
    emit_arm(function_.arm(branch, 0));
    carry(branch, depth, 0);
    if (!stack_.enter_else()) return;
    emit_arm(function_.arm(branch, 1));
    carry(branch, depth, 1, early_.for_else(first_early));
    early_.leave(first_early);
    close(branch);
  }

  /// This if stands outside all constructs, in a shader of two merged stages. EXEC means nothing around it, so it is
  /// neither read before nor restored after, and the if needs no frame.
  void emit_first_lanes_if(Value branch) {
    const Operand count = e_.values.word(function_.arg(function_.arg(branch, 0), 0));
    // The 32-bit form cannot give all 32 lanes, and a wave32 ignores the upper half of EXEC.
    const Operand whole_exec = Operand::fixed(enc::code::kExecLo, 2);
    e_.code.emit(Opcode::s_bfe_u64, {whole_exec}, {Operand::constant(UINT32_MAX, 2), count}).marks |= mark::kSccUsed;
    e_.exec.end_epoch();
    blocks_.branch(Opcode::s_cbranch_scc0);
    const Arrival skipped{blocks_.current(), 1};
    blocks_.go_on();
    emit_arm(function_.arm(branch, 0));

    const Arrival done{blocks_.current()};
    const bool lanes_are_done = has_lanes();
    const std::array wave{skipped, done};
    blocks_.begin(std::span(wave).first(done.block == kNoBlock ? 1 : 2), {});
    // As after any if, the lanes that skip it pass through a block of their own.
    blocks_.go_on({&skipped, 1});
    const std::array lanes{done, Arrival{blocks_.current()}};
    blocks_.go_on(std::span(lanes).last(lanes_are_done ? 2 : 1));
    e_.exec.end_epoch();
  }

  void emit_scope(Value scope) {
    const size_t depth = open(scope);
    emit_arm(function_.body(scope));
    carry(scope, depth, opt::kLastEdge);
    close(scope);
  }

  /// What an edge to the header gives the loop's phis. The wave may take the back edge where no lane does.
  PerBank<std::vector<Operand>> loop_sources(Value loop, uint32_t edge) {
    PerBank<std::vector<Operand>> sources;
    for_each_phi_word(e_, loop, [&](PhiWord word) {
      sources[word.graph].push_back(has_lanes() ? phi_source(e_, word, edge) : Operand{});
    });
    return sources;
  }

  void emit_loop(Value loop) {
    open(loop);
    PerBank<std::vector<Operand>> phis = loop_sources(loop, 0);
    stack_.enter_loop(phis, estimate_trips(function_, loop).value_or(1));
    PerBank<size_t> taken;
    for_each_phi_word(
        e_, loop, [&](PhiWord word) { e_.values.bind_word(word.phi, word.n, phis[word.graph][taken[word.graph]++]); });
    emit_arm(function_.body(loop));
    stack_.leave_loop(loop_sources(loop, 1));
    close(loop);
  }

  void emit_break(Value jump) {
    const Value target = function_.target_of(jump);
    const size_t depth = stack_.depth_of(target);
    carry(target, depth, function_[jump].get(field::kEdge), early_.for_break());
    early_.note_break();
    stack_.jump(depth);
  }

  const Emission& e_;
  const Function& function_;
  Blocks& blocks_;
  MaskStack& stack_;
  const PerValue<Value> targets_;
  Buffer<Value> exports_;
  EarlyCopies early_{e_};
};

}  // namespace

void emit_body(const Emission& e, Blocks& blocks, MaskStack& stack) {
  TreeWalk(e, blocks, stack).emit_range(e.function.all());
}

}  // namespace kiln::amd
