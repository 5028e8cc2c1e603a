// Selection gives every construct all the blocks that it might need for moves. Most stay empty, and go here.
// The code is rebuilt from its end, so that each decision sees what finally follows.
#include <algorithm>
#include <array>

#include "ir/diagnostic.h"
#include "isa/amd/emit/emit.h"
#include "isa/amd/emit/overlap.h"

namespace kiln::amd {
namespace {

using enum Opcode;

/// Running so many instructions for no lane costs about as much as the branch around them.
constexpr uint32_t kCheaperThanBranch = 12;

constexpr MaskOpcode kLaneRun{s_bfm_b32, s_bfm_b64};

class Simplifier {
 public:
  Simplifier(Program& program, FlatCode& flat)
      : program_(program), flat_(flat), rest_(flat.spare), references_(flat.label_count) {}

  void run() {
    for (const Instr& instr : flat_.code) {
      if (is_branch(instr)) ++references_[instr.immediate];
    }
    rest_.clear();
    for (size_t at = flat_.code.size(); at-- > 0;) {
      Instr& instr = flat_.code[at];
      const bool is_scalar = instr.info().unit == enc::Unit::Salu || instr.info().unit == enc::Unit::Control;
      if (!is_scalar || keeps(instr)) rest_.push_back(instr);
    }
    Instr* place = flat_.code.data();
    for (size_t at = rest_.size(); at-- > 0;) {
      const Instr& instr = rest_[at];
      if (!instr.is(Pseudo::Label) || references_[instr.immediate] != 0) *place++ = instr;
    }
    flat_.code.resize(place - flat_.code.data());
  }

 private:
  /// The next instruction in `rest_` from `at` on that is not a label; with `only_dead`, not a label that nothing uses.
  [[nodiscard]] ptrdiff_t skip_labels(ptrdiff_t at, bool only_dead = false) const {
    while (at >= 0 && rest_[at].is(Pseudo::Label) && (!only_dead || references_[rest_[at].immediate] == 0)) --at;
    return at;
  }
  [[nodiscard]] ptrdiff_t next() const { return std::ssize(rest_) - 1; }

  [[nodiscard]] bool label_is_at(ptrdiff_t at, int32_t label) const {
    for (; at >= 0 && rest_[at].is(Pseudo::Label); --at) {
      if (rest_[at].immediate == label) return true;
    }
    return false;
  }

  [[nodiscard]] bool writes_exec(const Instr& instr) const {
    return instr.result_count == 1 && program_.results(instr)[0].is_fixed(enc::code::kExecLo);
  }
  /// Whether it writes all of EXEC without reading it.
  [[nodiscard]] bool replaces_exec(const Instr& instr) const {
    return (instr.is(masks::kMove.in(program_)) || instr.is(kLaneRun.in(program_))) && writes_exec(instr);
  }
  [[nodiscard]] bool turns_lanes_on(const Instr& instr) const {
    const std::span<const Operand> sources = program_.sources(instr);
    return instr.is(kLaneRun.in(program_)) && sources[0].is_constant() && sources[0].id % program_.wave_size != 0 &&
           sources[1].same_value(Operand::constant(0));
  }

  /// Whether all up to the label is short, and harmless with an empty EXEC.
  [[nodiscard]] bool is_cheap_until(int32_t label) const {
    uint32_t length = 0;
    for (ptrdiff_t at = next(); at >= 0 && length <= kCheaperThanBranch; --at) {
      const Instr& instr = rest_[at];
      if (instr.is(Pseudo::Label) && instr.immediate == label) return true;
      if (instr.is(Pseudo::Label)) continue;
      const enc::Unit unit = instr.info().unit;
      if ((unit != enc::Unit::Salu && unit != enc::Unit::Valu) || instr.info().has(enc::kIgnoresExec)) return false;
      ++length;
    }
    return false;
  }

  bool keeps_branch(Instr& branch) {
    if (label_is_at(next(), branch.immediate) || (branch.has(mark::kOptional) && is_cheap_until(branch.immediate))) {
      --references_[branch.immediate];
      return false;
    }
    // A branch over a jump is a jump on the opposite condition.
    const ptrdiff_t jump = skip_labels(next(), true);
    if (branch.opcode != s_branch && jump >= 0 && rest_[jump].is(s_branch) && label_is_at(jump - 1, branch.immediate)) {
      --references_[branch.immediate];
      branch = {.opcode = inverted(branch.opcode), .immediate = rest_[jump].immediate};
      rest_.resize(jump);
    }
    return true;
  }

  /// With nothing between a save and its flip, the lanes are simply taken out.
  bool keeps_save(const Instr& save) {
    const ptrdiff_t at = skip_labels(next(), true);
    if (at < 0 || !rest_[at].is(masks::kAndNot.in(program_)) || !writes_exec(rest_[at])) return true;
    const std::span<Operand> flip = program_.sources(rest_[at]);
    if (!flip[0].dies || flip[0].location != program_.results(save)[0].location ||
        !flip[1].is_fixed(enc::code::kExecLo))
      return true;
    flip[0] = program_.exec();
    flip[1] = program_.sources(save)[0];
    if (save.is(masks::kSaveAndNot.in(program_))) rest_[at].opcode = masks::kAnd.in(program_);
    return false;
  }

  /// A branch can test VCC directly.
  bool keeps_test(const Instr& test) {
    const std::span<const Operand> sources = program_.sources(test);
    if (sources[0].location != enc::code::kVccLo || !sources[1].same_value(Operand::constant(0))) return true;
    // The scheduler may have put vector arithmetic between the two.
    const auto may_lie_between = [&](const Instr& instr) {
      return instr.info().unit == enc::Unit::Valu && !orders_everything(program_, instr) &&
             !overlaps(program_.results(instr), sources.first(1));
    };
    const std::span<Instr> rest = rest_;
    const auto reader = std::find_if_not(rest.rbegin(), rest.rend(), may_lie_between);
    if (reader == rest.rend()) return true;
    Instr& branch = *reader;
    if (!branch.is(s_cbranch_scc0) && !branch.is(s_cbranch_scc1)) return true;
    branch.opcode = branch.is(s_cbranch_scc0) ? s_cbranch_vccz : s_cbranch_vccnz;
    return false;
  }

  bool keeps(Instr& instr) {
    if (instr.is(Pseudo::Label)) return references_[instr.immediate] != 0;
    if (is_branch(instr)) return keeps_branch(instr);
    if (instr.is(masks::kSaveAnd.in(program_)) || instr.is(masks::kSaveAndNot.in(program_))) return keeps_save(instr);
    if (instr.is(masks::kDiffers.in(program_))) return keeps_test(instr);
    if (!writes_exec(instr)) return true;
    if (!rest_.empty() && rest_.back().is(s_cbranch_execz) && turns_lanes_on(instr)) {
      --references_[rest_.back().immediate];
      rest_.pop_back();
    }
    const ptrdiff_t at = skip_labels(next());
    return at < 0 || !(replaces_exec(rest_[at]) || rest_[at].is(s_endpgm));
  }

  Program& program_;
  FlatCode& flat_;
  Buffer<Instr>& rest_;  // In reverse.
  std::vector<uint32_t> references_;
};

}  // namespace

Opcode inverted(Opcode branch) {
  constexpr std::array<std::array<Opcode, 2>, 3> kPairs{
      {{s_cbranch_scc0, s_cbranch_scc1}, {s_cbranch_vccz, s_cbranch_vccnz}, {s_cbranch_execz, s_cbranch_execnz}}};
  for (const auto& [one, other] : kPairs) {
    if (branch == one || branch == other) return branch == one ? other : one;
  }
  internal_error("an unconditional branch has no opposite");
}

void simplify_branches(Program& program, FlatCode& flat) { Simplifier(program, flat).run(); }

}  // namespace kiln::amd
