// Walks the IR's tree of constructs. It tells the mask stack where each begins and ends, turns phis into the values
// that edges carry, and hands every other instruction to its emitter. Code that no lane can reach is not emitted.
#include "isa/amd/select/control_flow.h"

#include <algorithm>

#include "ir/trip_count.h"
#include "isa/amd/lower/low_ops.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// How many of the latest copies for else arms are searched for one that an inner if can share.
constexpr size_t kSharedCopies = 16;
/// Each copy that is made for a break before its branch takes a VGPR from the lanes that go on.
constexpr uint32_t kCopiesBeforeBreak = 2;

/// For each construct, the outermost one that lanes jump to from inside it, or itself; kNone if it discards.
PerValue<Value> find_outermost_targets(const Function& function) {
  PerValue<Value> targets;
  if (!function.may_have_traits(trait::kControl)) return targets;
  targets.reset(function.size());
  std::vector<Value> around;
  const auto reach = [&](Value target) {
    if (!around.empty()) targets[around.back()] = std::min(targets[around.back()], target);
  };
  for (Value value : function.all()) {
    const Op op = function.op(value);
    if (!has(op, trait::kControl | trait::kEffect)) continue;
    if (opens_construct(op)) {
      targets[value] = around.emplace_back(value);
    } else if (closes_construct(op)) {
      around.pop_back();
      reach(targets[function.begin_of(value)]);
    } else if (op == Op::Break || op == Op::Demote || op == Op::Terminate) {
      reach(op == Op::Break ? function.target_of(value) : kNone);
    }
  }
  return targets;
}

bool only_jumps_out(const Function& function, Value branch) {
  return function.ends_in_break(function.arm(branch, 0)) && opt::lacks_else(function, branch) &&
         function.phis(function.end_of(branch)).size() == 0;
}

/// In a workgroup that is one row of one wave, the first launch VGPR counts the lanes.
bool is_lane_number(const Plan& plan, Value value) {
  const Inst& inst = (*plan.function)[value];
  if (inst.op != LowOp::VectorArgument) return inst.op == LowOp::LaneIndex;
  const bool spans_wave = 1U << inst.get(field::kWidth) == plan.wave_size;
  return !plan.several_waves && inst.get(low_field::kRegister) == 0 && spans_wave;
}

/// One word of a live phi.
struct PhiWord {
  Value phi;
  uint32_t n;
  Bank graph;
};

/// Visits the words of the live phis after a marker: first those that follow the linear graph, then the others.
template <typename Visit>
void for_each_phi_word(const Emission& e, Value join, Visit visit) {
  const Range phis = e.function.phis(join);
  for (Bank graph : kBanks) {
    for (Value phi : phis) {
      // A boolean is in SGPRs even where it differs between lanes.
      const Bank bank = e.function.type(phi) == kBool ? Bank::Scalar : e.plan.bank(phi);
      if (bank != graph || !e.plan.placement[phi].live) continue;
      for (uint32_t n = 0; n < e.values.word_count(phi); ++n) visit(PhiWord{phi, n, graph});
    }
  }
}

/// What an edge gives a phi, in the phi's bank. It is none if it is undefined.
Operand phi_source(const Emission& e, PhiWord word, uint32_t edge) {
  const Value source = opt::phi_operand(e.function, word.phi, edge);
  if (e.function.op(source) == Op::Undef)
    return {.size = e.function.type(word.phi) == kBool ? e.code.program().mask_size() : uint8_t{1}};
  const Operand operand = e.values.word(source, word.n);
  return operand.is_constant() || operand.bank == word.graph ? operand : e.code.copy(operand, word.graph);
}

/// Where an arm would only copy the operands of its edge, the copies are made before the branch, and the arm costs
/// nothing.
Operand early_source(const Emission& e, PhiWord word, uint32_t edge, Value construct) {
  const Operand source = phi_source(e, word, edge);
  const Value value = opt::phi_operand(e.function, word.phi, edge);
  const bool outlives_if =
      e.function.op(construct) == Op::If && e.plan.placement[value].last_use > e.function.end_of(construct);
  const bool is_collected = word.graph == Bank::Scalar && e.function[construct].is(flag::kDivergent);
  const bool needs_copy = !is_collected && (source.is_constant() || (source.is_temp() && outlives_if));
  return needs_copy ? e.code.copy(source, word.graph) : source;
}

class TreeWalk {
 public:
  TreeWalk(const Emission& e, Blocks& blocks, MaskStack& stack)
      : e_(e), function_(e.function), blocks_(blocks), stack_(stack), targets_(find_outermost_targets(e.function)) {}

  void emit_range(Range range) {
    for (Value value = range.first; value < range.last && has_lanes(); value = next(value)) {
      const opt::Placement::Fact& fact = e_.plan.placement[value];
      const Op op = function_.op(value);
      if (fact.needed && fact.anchor == value && op != Op::Phi) {
        emit_moved_before(value);
        emit_value(value);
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

  void emit_value(Value value) {
    e_.code.program().current_line = function_[value].line;
    if (const Value twin = e_.plan.placement[value].twin; twin != kNone) return e_.values.bind_as(value, twin);
    switch (function_.op(value)) {
      case Op::If: return emit_if(value);
      case Op::Scope: return emit_scope(value);
      case Op::Loop: return emit_loop(value);
      case Op::Break: return emit_break(value);
      case LowOp::Export: return exports_.push_back(value);
      default: return emit_instruction(e_, value);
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

  void prepare_else(Value branch) {
    const size_t outer_words = else_words_.size();
    for_each_phi_word(e_, function_.end_of(branch), [&](PhiWord word) {
      const Operand shared = prepared_by_outer_if(word, outer_words);
      else_sources_.push_back(shared.is_temp() ? shared : early_source(e_, word, 1, branch));
      else_words_.push_back(word);
    });
  }

  /// In `if a { if b { x }; p = phi x, 0 }; q = phi p, 0`, one copy of the 0 serves both phis.
  [[nodiscard]] Operand prepared_by_outer_if(PhiWord inner, size_t outer_words) const {
    if (inner.graph != Bank::Vector) return {};
    for (size_t at = outer_words - std::min(outer_words, kSharedCopies); at < outer_words; ++at) {
      const PhiWord outer = else_words_[at];
      const bool feeds = function_.arg(outer.phi, 0) == inner.phi && outer.n == inner.n && outer.graph == inner.graph;
      if (feeds && function_.arg(outer.phi, 1) == function_.arg(inner.phi, 1)) return else_sources_[at];
    }
    return {};
  }

  /// Where lanes do nothing but break, the values that they take along are put into VGPRs before the branch. The arm is
  /// then empty, and EXEC need not be switched to them and back.
  void prepare_break(Value branch) {
    if (!function_[branch].is(flag::kDivergent) || !only_jumps_out(function_, branch)) return;
    const Value jump = function_.last_in(function_.arm(branch, 0));
    if (function_.last_in({next(branch), jump}) != kNone || e_.plan.placement[jump].first_moved != kNone) return;
    const Value target = function_.target_of(jump);
    const uint32_t edge = function_[jump].get(field::kEdge);
    uint32_t copies = 0;
    for_each_phi_word(e_, function_.end_of(target), [&](PhiWord word) {
      const Value source = opt::phi_operand(function_, word.phi, edge);
      copies += word.graph == Bank::Vector && e_.plan.is_scalar(source) && function_.op(source) != Op::Undef ? 1 : 0;
    });
    if (copies == 0 || copies > kCopiesBeforeBreak) return;
    for_each_phi_word(e_, function_.end_of(target),
                      [&](PhiWord word) { break_sources_.push_back(early_source(e_, word, edge, target)); });
  }

  void emit_if(Value branch) {
    flush_exports();
    const Value condition = function_.arg(branch, 0);
    if (function_.op(condition) == LowOp::FirstLanes) return emit_first_lanes_if(branch);
    const size_t depth = open(branch);
    const size_t first_prepared = else_sources_.size();
    if (opt::lacks_else(function_, branch)) prepare_else(branch);
    prepare_break(branch);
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
    carry(branch, depth, 1, Words(else_sources_).subspan(first_prepared));
    else_sources_.resize(first_prepared);
    else_words_.resize(first_prepared);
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
    carry(target, depth, function_[jump].get(field::kEdge), break_sources_);
    break_sources_.clear();
    stack_.jump(depth);
  }

  const Emission& e_;
  const Function& function_;
  Blocks& blocks_;
  MaskStack& stack_;
  const PerValue<Value> targets_;
  std::vector<Value> exports_;
  std::vector<Operand> else_sources_;   // The prepared phi operands of the open ifs that have no else arm.
  std::vector<PhiWord> else_words_;     // What each of those is for.
  std::vector<Operand> break_sources_;  // The prepared phi operands of the break that comes next.
};

}  // namespace

uint32_t fixed_lane_count(const Plan& plan, Value branch) {
  const Function& function = *plan.function;
  const Value condition = function.arg(branch, 0);
  const Op op = function.op(condition);
  if (!plan.full_waves || (op != Op::ULt && op != Op::ILt && op != Op::IEq)) return 0;
  const Value bound = function.arg(condition, 1);
  if (!is_lane_number(plan, function.arg(condition, 0)) || !function.is_constant(bound)) return 0;
  // An if that only jumps out needs EXEC as it was.
  if (plan.placement.arms()[plan.placement[branch].arm].divergent || only_jumps_out(function, branch)) return 0;
  if (op == Op::IEq) return function[bound].imm == 0 ? 1 : 0;
  return function[bound].imm < plan.wave_size ? static_cast<uint32_t>(function[bound].imm) : 0;
}

void emit_body(const Emission& e, Blocks& blocks, MaskStack& stack) {
  TreeWalk(e, blocks, stack).emit_range(e.function.all());
}

}  // namespace kiln::amd
