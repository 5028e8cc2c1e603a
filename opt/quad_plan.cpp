#include "opt/quad_plan.h"

#include <algorithm>
#include <vector>

#include "ir/quads.h"
#include "opt/scan.h"

namespace kiln::opt {

using namespace ir;

namespace {

/// In a smaller loop, whole quads cost too little to ask whether a coordinate has a slope. One that lights a pixel from
/// a list, say, fetches at places of its own too, but neighbours mostly fetch the same.
constexpr uint32_t kLargeLoop = 2000;

/// Finds the values of a large divergent loop that have no slope across the screen, as in a ray tracer: those that come
/// from memory which each lane reads at a place of its own, and those that it carries round inner loops. Their
/// derivatives mean nothing in whole quads either, which make a real path tracer up to 65% longer.
class ErraticValues {
 public:
  explicit ErraticValues(const Function& function) : function_(function) { erratic_.reset(function.size()); }

  /// Takes an outermost divergent loop. The second walk follows what comes round its back edges.
  void find_in(Value loop) {
    if (contains(function_, function_.body(loop), Op::Loop)) {
      for (Value phi : function_.phis(loop)) erratic_[phi] = function_[phi].is(flag::kDivergent) ? 1 : 0;
    }
    for (int walk = 0; walk < 2; ++walk) {
      for (Value value : Range{loop, function_.end_of(loop)}) {
        const Inst& inst = function_[value];
        const bool fetches = inst.op == Op::ImageLoad || inst.op == Op::LoadBuffer || inst.op == Op::LoadGlobal;
        const auto is_erratic = [&](Value arg) { return erratic_[arg] != 0; };
        if ((fetches && has_own_place(value)) || std::ranges::any_of(function_.args(value), is_erratic))
          erratic_[value] = 1;
      }
    }
  }

  /// One steady coordinate among many erratic ones would still take whole quads round the loop, at the full cost.
  [[nodiscard]] bool prevail_in(Value loop) const {
    int lead = 0;
    for (Value value : function_.body(loop)) {
      if (reads_quad(function_, value)) lead += erratic_[value] != 0 ? 1 : -1;
    }
    return lead > 0;
  }

 private:
  [[nodiscard]] bool has_own_place(Value load) const {
    return std::ranges::any_of(function_.args(load), [&](Value arg) { return function_[arg].is(flag::kDivergent); });
  }

  const Function& function_;
  PerValue<uint8_t> erratic_;
};

/// Up to the last such operation, the back end keeps helper lanes running, and terminated lanes with them.
bool needs_helpers(const Shader& shader, Value value) {
  const Op op = shader.body.op(value);
  return reads_quad(shader.body, value) || (shader.keeps_helpers && has(op, trait::kCrossLane));
}

}  // namespace

void QuadPlan::Contents::operator|=(const Contents& other) {
  reads_quad |= other.reads_quad;
  terminates |= other.terminates;
  needs_company |= other.needs_company;
  outermost_target = std::min(outermost_target, other.outermost_target);
}

bool QuadPlan::may_have_work(const Shader& shader) {
  const Function& function = shader.body;
  if (!function.may_have_traits(trait::kControl) && !function.may_have(Op::Terminate)) return false;
  uint32_t depth = 0;
  bool terminates = false;
  for (Value value : function.all()) {
    const Op op = function.op(value);
    if (has(op, trait::kAlu | trait::kFloating)) continue;
    depth += (opens_construct(op) ? 1 : 0) - (closes_construct(op) ? 1 : 0);
    terminates |= op == Op::Terminate;
    if ((depth != 0 || terminates) && needs_helpers(shader, value)) return true;
  }
  return false;
}

QuadPlan::QuadPlan(const Shader& shader) : function_(shader.body) {
  const Function& function = shader.body;
  contents_.reset(function.size());
  std::vector<Value> open{kNone};  // The markers of the arms and bodies around, after one for the function.
  ErraticValues erratic(function);
  Value end_of_divergent_loop = kNone;
  Value end_of_erratic_loop = kNone;
  Value statement = kNone;
  Value first_terminating = function.all().last;
  Value first_exposed = function.all().last;
  Value last_exposed = kNone;  // The last operation that a terminated lane could mislead.
  for (Value value : function.all()) {
    const Inst& inst = function[value];
    if (has(inst.op, trait::kAlu | trait::kFloating)) continue;
    if (open.size() == 1) statement = value;
    if (inst.op == Op::Loop && inst.is(flag::kDivergent) && value > end_of_divergent_loop) {
      end_of_divergent_loop = function.end_of(value);
      if (function.body(value).size() >= kLargeLoop) {
        erratic.find_in(value);
        if (erratic.prevail_in(value)) end_of_erratic_loop = end_of_divergent_loop;
      }
    }
    Contents& here = contents_[open.back()];
    if (needs_helpers(shader, value)) end_ = open.size() == 1 ? value : function.end_of(statement);
    // A vote in a quad asks only those of its lanes that are there.
    if (reads_quad(function, value) && inst.op != Op::QuadAny) {
      here.reads_quad |= value > end_of_erratic_loop;
    } else if (inst.op == Op::Terminate) {
      here.terminates = true;
      first_terminating = std::min(first_terminating, statement);
    } else if (needs_company(inst.op)) {
      here.needs_company = true;
      const bool is_harmless = inst.op == Op::Descriptor && open.size() == 1 && !inst.is(flag::kDivergent);
      if (!is_harmless) last_exposed = value;
    } else if (inst.op == Op::Break) {
      here.outermost_target = std::min(here.outermost_target, function.target_of(value));
    }
    if (last_exposed >= first_terminating) first_exposed = std::min(first_exposed, last_exposed);

    if (opens_construct(inst.op)) {
      open.push_back(value);
    } else if (inst.op == Op::Else) {
      open.back() = value;
    } else if (closes_construct(inst.op)) {
      open.pop_back();
      contents_[open.back()] |= of(function.begin_of(value));
      has_work_ |= parts_quads(function.begin_of(value));
    }
  }
  has_work_ |= covers(first_exposed);
}

QuadPlan::Contents QuadPlan::of(Value construct) const {
  Contents contents = contents_[construct];
  if (function_.op(construct) == Op::If) contents |= of_arm(construct, 1);
  return contents;
}

}  // namespace kiln::opt
