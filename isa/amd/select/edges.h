// The operands that an edge of control flow gives the phis at its end, and the copies that are made for it ahead of a
// branch.
#pragma once

#include <vector>

#include "isa/amd/select/emit.h"

namespace kiln::amd {

/// One word of a live phi.
struct PhiWord {
  ir::Value phi;
  uint32_t n;
  Bank graph;
};

/// Visits the words of the live phis after a marker: first those that follow the linear graph, then the others.
template <typename Visit>
void for_each_phi_word(const Emission& e, ir::Value join, Visit visit) {
  const ir::Range phis = e.function.phis(join);
  for (Bank graph : kBanks) {
    for (ir::Value phi : phis) {
      // A boolean is in SGPRs even where it differs between lanes.
      const Bank bank = e.function.type(phi) == ir::kBool ? Bank::Scalar : e.plan.bank(phi);
      if (bank != graph || !e.plan.placement[phi].live) continue;
      for (uint32_t n = 0; n < e.values.word_count(phi); ++n) visit(PhiWord{phi, n, graph});
    }
  }
}

/// What an edge gives a phi, in the phi's bank. It is none if it is undefined.
Operand phi_source(const Emission& e, PhiWord word, uint32_t edge);

/// Whether the if has no else arm and no results, and its then arm ends in a jump.
bool only_jumps_out(const ir::Function& function, ir::Value branch);

/// Where an arm would only copy the operands of its edge, the copies are made before the branch. The arm is then empty,
/// and EXEC need not be switched to its lanes and back. Such arms are a missing else, and one that only breaks.
class EarlyCopies {
 public:
  explicit EarlyCopies(const Emission& e) : e_(e), function_(e.function) {}

  /// Makes the copies for an if, just before its branch. Returns where they begin, for the next two calls.
  size_t enter(ir::Value branch);
  /// The operands of the else edge, or none if they have not been prepared.
  [[nodiscard]] Words for_else(size_t first) const { return Words(else_sources_).subspan(first); }
  void leave(size_t first) {
    else_sources_.resize(first);
    else_words_.resize(first);
  }
  /// The same for the break that is being emitted.
  [[nodiscard]] Words for_break() const { return break_sources_; }
  void note_break() { break_sources_.clear(); }

 private:
  void prepare_else(ir::Value branch);
  void prepare_break(ir::Value branch);
  [[nodiscard]] Operand prepared_by_outer_if(PhiWord inner, size_t outer_words) const;

  const Emission& e_;
  const ir::Function& function_;
  std::vector<Operand> else_sources_;  // Of all the open ifs that have no else arm.
  std::vector<PhiWord> else_words_;    // What each of those is for.
  std::vector<Operand> break_sources_;
};

}  // namespace kiln::amd
