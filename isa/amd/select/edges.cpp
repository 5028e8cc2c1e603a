#include "isa/amd/select/edges.h"

#include <algorithm>

namespace kiln::amd {
namespace {

using namespace ir;

/// How many of the latest copies for else arms are searched for one that an inner if can share.
constexpr size_t kSharedCopies = 16;
/// Each copy that is made for a break before its branch takes a VGPR from the lanes that go on.
constexpr uint32_t kCopiesBeforeBreak = 2;

/// A constant is copied, and so is a value that cannot give its register to the phi.
Operand early_source(const Emission& e, PhiWord word, uint32_t edge, Value construct) {
  const Operand source = phi_source(e, word, edge);
  const Value value = opt::phi_operand(e.function, word.phi, edge);
  const bool outlives_if =
      e.function.op(construct) == Op::If && e.plan.placement[value].last_use > e.function.end_of(construct);
  const bool is_collected = word.graph == Bank::Scalar && e.function[construct].is(flag::kDivergent);
  const bool needs_copy = !is_collected && (source.is_constant() || (source.is_temp() && outlives_if));
  return needs_copy ? e.code.copy(source, word.graph) : source;
}

}  // namespace

Operand phi_source(const Emission& e, PhiWord word, uint32_t edge) {
  const Value source = opt::phi_operand(e.function, word.phi, edge);
  if (e.function.op(source) == Op::Undef)
    return Operand::undefined(e.function.type(word.phi) == kBool ? e.code.program().mask_size() : uint8_t{1});
  const Operand operand = e.values.word(source, word.n);
  return operand.is_constant() || operand.bank == word.graph ? operand : e.code.copy(operand, word.graph);
}

bool only_jumps_out(const Function& function, Value branch) {
  return function.ends_in_break(function.arm(branch, 0)) && opt::lacks_else(function, branch) &&
         function.phis(function.end_of(branch)).size() == 0;
}

size_t EarlyCopies::enter(Value branch) {
  const size_t first = else_sources_.size();
  if (!opt::lacks_else(function_, branch)) return first;
  prepare_else(branch);
  prepare_break(branch);
  return first;
}

void EarlyCopies::prepare_else(Value branch) {
  const size_t outer_words = else_words_.size();
  for_each_phi_word(e_, function_.end_of(branch), [&](PhiWord word) {
    const Operand shared = prepared_by_outer_if(word, outer_words);
    else_sources_.push_back(shared.is_temp() ? shared : early_source(e_, word, 1, branch));
    else_words_.push_back(word);
  });
}

/// In `if a { if b { x }; p = phi x, 0 }; q = phi p, 0`, one copy of the 0 serves both phis.
Operand EarlyCopies::prepared_by_outer_if(PhiWord inner, size_t outer_words) const {
  if (inner.graph != Bank::Vector) return {};
  for (size_t at = outer_words - std::min(outer_words, kSharedCopies); at < outer_words; ++at) {
    const PhiWord outer = else_words_[at];
    const bool feeds = function_.arg(outer.phi, 0) == inner.phi && outer.n == inner.n && outer.graph == inner.graph;
    if (feeds && function_.arg(outer.phi, 1) == function_.arg(inner.phi, 1)) return else_sources_[at];
  }
  return {};
}

void EarlyCopies::prepare_break(Value branch) {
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

}  // namespace kiln::amd
