// The `regroup` pass. Sums and products of words wrap, so they may be regrouped freely. It does so in two ways.
//
// Factors that all lanes share meet each other first, where one product serves the whole wave:
//
//   (x * width) * height    =>    x * (width * height)
//
// And indices that differ only in constants, as an unrolled loop leaves them, share what they have in common:
//
//   if c { store (row + 1) * stride + x }          base = row * stride + x
//   if d { store (row + 2) * stride + x }    =>    if c { store base + stride }
//                                                  if d { store base + 2 * stride }
//
// The pass only computes the first member's base ahead of the construct. Each member then builds its own base, and the
// numbering of values finds that it is there already. All that moves is arithmetic, built-ins and push constants.
#include <array>

#include "opt/passes.h"
#include "opt/regroup_plan.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

class Regrouper : public Rebuilder {
 public:
  Regrouper(Function& function, Workspace& workspace, const RegroupPlan& plan)
      : Rebuilder(function, workspace, simplifier_of(function)), plan_(plan) {}

 private:
  /// New values, whose sum is an old one. The constant is in the plan.
  struct Split {
    Value base;
    Value step;
  };
  struct Product {
    Value x;       // An old value.
    Value factor;  // A new one.
  };

  Value visit(Value value) override {
    here_ = value;
    if (!plan_[value].splits) return has_inner_product(value) ? regrouped_product(value) : copy(value);
    const Split parts = split(value);
    const Value variable = combine(Op::IAdd, parts.base, parts.step);
    return combine(Op::IAdd, variable, b.word(plan_[value].constant));
  }

  void visit_if(Value branch) override {
    hoist_before(branch);
    Rebuilder::visit_if(branch);
  }
  void visit_scope(Value scope) override {
    hoist_before(scope);
    Rebuilder::visit_scope(scope);
  }

  void hoist_before(Value construct) {
    here_ = construct;
    for (uint32_t n = plan_[construct].first_hoist; n != 0; n = plan_.hoist(n).next) {
      if (!live[plan_.hoist(n).index]) continue;
      const Split parts = split(plan_.hoist(n).index);
      if (plan_.hoist(n).with_step) combine(Op::IAdd, parts.base, parts.step);
    }
  }

  /// Most parts are 0, and take no instruction.
  Value combine(Op op, Value x, Value y) {
    if (b.function().is_constant(y, 0)) return op == Op::IMul ? y : x;
    if (b.function().is_constant(x, 0) && op != Op::ISub) return op == Op::IMul ? x : y;
    return b.alu(op, x, y);
  }

  /// The new value for an old one, which is computed ahead of its place if the walk has not reached that.
  Value whole(Value value) {
    if (value < here_ || has(old.op(value), trait::kFloating)) return map(value);
    if (has_inner_product(value)) return regrouped_product(value);
    const Inst& inst = old[value];
    std::array<Value, 2> args{};
    for (uint32_t n = 0; n < inst.arg_count; ++n) args.at(n) = whole(old.arg(value, n));
    return b.emit({inst.op, inst.type, {args.data(), inst.arg_count}, inst.imm, inst.flags});
  }

  [[nodiscard]] bool has_inner_product(Value value) const {
    const uint32_t position = old.op(value) == Op::IMul ? plan_.shared_factor(value) : RegroupPlan::kNoFactor;
    return position != RegroupPlan::kNoFactor && plan_.is_inner_product(old.arg(value, 1 - position));
  }

  /// One level of a product or a shift.
  Product as_product(Value value) {
    const uint32_t position = plan_.shared_factor(value);
    const Value factor = whole(old.arg(value, position));
    return {old.arg(value, 1 - position), old.op(value) == Op::Shl ? b.alu(Op::Shl, b.word(1), factor) : factor};
  }

  Value regrouped_product(Value value) {
    Product product = as_product(value);
    for (int level = 0; level < kLongestChain && plan_.is_inner_product(product.x); ++level) {
      const Product inner = as_product(product.x);
      product = {inner.x, b.alu(Op::IMul, inner.factor, product.factor)};
    }
    return b.alu(Op::IMul, whole(product.x), product.factor);
  }

  Split split(Value value) {
    const Value zero = b.word(0);
    if (old.is_constant(value)) return {zero, zero};
    if (!plan_[value].holds_constants) return {whole(value), zero};
    const Op op = old.op(value);
    if (op == Op::IAdd || op == Op::ISub) {
      const Split x = split(old.arg(value, 0));
      const Split y = split(old.arg(value, 1));
      return {combine(op, x.base, y.base), combine(op, x.step, y.step)};
    }
    const Product product = as_product(value);
    const Split x = split(product.x);
    const bool keeps_constant = old.is_constant(old.arg(value, plan_.shared_factor(value)));
    const Value step = combine(Op::IAdd, x.step, b.word(keeps_constant ? 0 : plan_[product.x].constant));
    return {combine(Op::IMul, x.base, product.factor), combine(Op::IMul, step, product.factor)};
  }

  /// As many factors as an index of five dimensions has.
  static constexpr int kLongestChain = 4;

  const RegroupPlan& plan_;
  Value here_ = kNone;  // The old values before this one have their new ones.
};

/// Most graphics shaders have next to no arithmetic on integers, and need no plan.
bool has_indices(const Function& function) {
  constexpr uint32_t kFewestSteps = 2;
  return function.most(Op::IMul) + function.most(Op::Shl) >= kFewestSteps;
}

}  // namespace

bool regroup(Shader& shader, Context& context) {
  if (!has_indices(shader.body)) return false;
  const RegroupPlan plan(shader.body);
  if (plan.has_work()) Regrouper(shader.body, context.workspace, plan).run();
  return plan.has_work();
}

}  // namespace kiln::opt
