// Replaces variables by values. The walk keeps the current value of each slot (see variable_plan.h), and hands those
// that a construct merges to the builder along with the construct's own phis.
//
//   store_var 0, a; if c { store_var 0, b }; x = load_var 0    =>    if c {}; x = phi b, a
#include <utility>
#include <vector>

#include "opt/passes.h"
#include "opt/scan.h"
#include "opt/variable_plan.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// Promoting one variable can make the indices of another constant. Real shaders do not chain this further.
constexpr uint32_t kMaxRounds = 3;

class Promotion : public Rebuilder {
 public:
  Promotion(Shader& shader, Context& context)
      : Rebuilder(shader.body, context.workspace, simplifier_of(shader.body),
                  shader.body.may_have(Op::Escape) ? kAllOps : kVariableAccesses),
        shader_(shader),
        plan_(shader, live),
        scalar_phis_(context.scalar_phis) {}

  bool promote() {
    if (!plan_.has_work()) return false;
    current_.assign(plan_.slot_types().size(), kNone);
    run();
    shader_.variables = plan_.kept();
    return true;
  }

 private:
  static constexpr uint32_t kNoSlot = VariablePlan::kNoSlot;

  Value visit(Value value) override {
    const Op op = old.op(value);
    const Value result = op == Op::Escape ? escape(value) : accesses_variable(op) ? access(value) : copy(value);
    write(plan_.escaping_slot(value), result);
    return result;
  }

  Value escape(Value value) {
    const Value source = old.arg(value, 0);
    return has(old.op(source), trait::kFloating) ? map(source) : read(plan_.escaping_slot(source));
  }

  Value access(Value value) {
    const Inst& inst = old[value];
    const uint32_t variable = inst.get(field::kVariable);
    if (plan_.is_kept(variable)) {
      const uint64_t renumbered = field::kVariable(plan_.new_number(variable));
      if (inst.op == Op::LoadVar) return b.emit(inst.op, inst.type, {map_arg(value, 0)}, renumbered);
      return b.emit(inst.op, kVoid, {map_arg(value, 0), map_arg(value, 1)}, renumbered);
    }
    const uint32_t slot = plan_.accessed_slot(value);
    if (inst.op == Op::LoadVar) return slot == kNoSlot ? b.undef(inst.type) : read(slot);
    write(slot, map_arg(value, 1));
    return kNone;
  }

  Value read(uint32_t slot) { return current_[slot] != kNone ? current_[slot] : b.undef(plan_.slot_types()[slot]); }

  void write(uint32_t slot, Value value) {
    if (slot == kNoSlot) return;
    if (open_arms_ != 0) overwritten_.emplace_back(slot, current_[slot]);
    current_[slot] = value;
  }

  void visit_arm(Value branch, uint32_t which, std::vector<Value>& values) override {
    const size_t mark = overwritten_.size();
    ++open_arms_;
    Rebuilder::visit_arm(branch, which, values);
    --open_arms_;
    for (; overwritten_.size() > mark; overwritten_.pop_back()) {
      current_[overwritten_.back().first] = overwritten_.back().second;
    }
  }

  template <typename Visitor>
  void for_each_slot(Value join, Visitor visitor) {
    const bool is_header = old.op(join) == Op::Loop;
    plan_.for_each_merge(is_header ? join : old.begin_of(join), [&](const VariablePlan::Merge& merge) {
      if (is_header || merge.read_after) visitor(merge.slot);
    });
  }

  [[nodiscard]] uint32_t phi_count(uint32_t slot) const {
    return scalar_phis_ ? plan_.slot_types()[slot].components : 1;
  }

  void collect_edge(Value join, uint32_t edge, std::vector<Value>& values) override {
    for_each_slot(join, [&](uint32_t slot) {
      const Value value = read(slot);
      const uint32_t count = phi_count(slot);
      for (uint32_t n = 0; n < count; ++n) values.push_back(count == 1 ? value : b.extract(value, n));
    });
    Rebuilder::collect_edge(join, edge, values);
  }

  void bind_join(Value join, Values values) override {
    for_each_slot(join, [&](uint32_t slot) {
      const uint32_t count = phi_count(slot);
      write(slot, count == 1 ? values[0] : b.vec(values.first(count)));
      values = values.subspan(count);
    });
    Rebuilder::bind_join(join, values);
    for (Value phi : old.phis(join)) {
      if (live[phi]) write(plan_.escaping_slot(phi), map(phi));
    }
  }

  Shader& shader_;
  const VariablePlan plan_;
  const bool scalar_phis_;
  std::vector<Value> current_;
  std::vector<std::pair<uint32_t, Value>> overwritten_;  // So that an arm's writes can be undone for the other arm.
  uint32_t open_arms_ = 0;
};

}  // namespace

bool variables_to_ssa(Shader& shader, Context& context) {
  if (shader.variables.empty() && !contains(shader.body, Op::Escape)) return false;
  uint32_t rounds = 0;
  while (rounds < kMaxRounds && Promotion(shader, context).promote()) {
    ++rounds;
    if (shader.variables.empty()) break;
  }
  return rounds != 0;
}

}  // namespace kiln::opt
