// Replaces a product of a loop's counter and a fixed factor by a counter of its own, where each lane would multiply.
//
//   loop { i = phi s, i + d; A((x + i) * f) }    =>    loop { p = phi (x + s) * f, p + d * f; A(p) }
//
// That is exact, since multiplication distributes over addition modulo 2^32. Only innermost loops are looked at, and
// only the products that each trip computes. What the new counters start from and step by is computed before the loop,
// from operations that cannot fault.
#include <algorithm>
#include <array>
#include <vector>

#include "ir/divergence.h"
#include "ir/induction.h"
#include "opt/passes.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// How many instructions of the loop may make a factor, a step or a term.
constexpr int kExpressionDepth = 4;

struct Product {
  Value loop;
  Value value;
  Value step;  // Of the counter.
  Value factor;
};

class ProductFinder {
 public:
  ProductFinder(const Function& function, Value loop) : function_(function), loop_(loop) {}

  void find(std::vector<Product>& products) const {
    const Range body = function_.body(loop_);
    for (Value value = body.first; value < body.last; value = next(value)) {
      if (opens_construct(function_.op(value))) value = function_.end_of(value);
      if (function_.op(value) != Op::IMul || function_.type(value) != k32) continue;
      for (uint32_t n = 0; n < 2; ++n) {
        const Value step = step_of(function_.arg(value, n), kExpressionDepth);
        const Value factor = function_.arg(value, 1 - n);
        if (step != kNone && is_fixed(factor, kExpressionDepth)) products.push_back({loop_, value, step, factor});
      }
    }
  }

 private:
  [[nodiscard]] bool is_fixed(Value value, int depth) const {
    const Op op = function_.op(value);
    if (value < loop_ || op == Op::Const || op == Op::LoadBuiltin) return true;
    if (op == Op::LoadPush) return function_.is_constant(function_.arg(value, 0));
    const auto is_fixed_operand = [&](Value arg) { return is_fixed(arg, depth - 1); };
    return depth > 0 && has(op, trait::kAlu) && std::ranges::all_of(function_.args(value), is_fixed_operand);
  }

  /// What each trip adds to a counter, or to a sum of a counter and fixed terms; else kNone.
  [[nodiscard]] Value step_of(Value value, int depth) const {
    const bool is_carried = is_carried_by(function_, loop_, value);
    const Value sum = is_carried ? function_.arg(value, 1) : value;
    if (depth == 0 || sum < loop_ || function_.op(sum) != Op::IAdd) return kNone;
    for (uint32_t n = 0; n < 2; ++n) {
      const Value term = function_.arg(sum, n);
      const Value other = function_.arg(sum, 1 - n);
      if (!is_fixed(term, kExpressionDepth)) continue;
      return !is_carried ? step_of(other, depth - 1) : other == value ? term : kNone;
    }
    return kNone;
  }

  const Function& function_;
  Value loop_;
};

/// In order. Those of a long loop save too small a share of it to pay for their registers.
std::vector<Product> find_products(const Function& function, const Costs& costs) {
  std::vector<Product> products;
  Value innermost = kNone;
  for (Value value : function.all()) {
    if (function.op(value) == Op::Loop) innermost = value;
    if (function.op(value) != Op::EndLoop || function.begin_of(value) != innermost) continue;
    const size_t before = products.size();
    ProductFinder(function, innermost).find(products);
    const size_t found = std::min<size_t>(products.size() - before, costs.max_reduced_products);
    const bool pays = found * costs.loop_size_per_reduced_product >= function.body(innermost).size();
    products.resize(before + (pays ? found : 0));
  }
  return products;
}

class StrengthReducer : public Rebuilder {
 public:
  StrengthReducer(Function& function, Workspace& workspace, std::span<const Product> products)
      : Rebuilder(function, workspace, simplifier_of(function)), products_(products) {}

 private:
  struct Counter {
    Value product;  // In the old function.
    Value step;
    Value current;
  };

  void visit_loop(Value loop) override {
    counters_.clear();
    const auto first = std::ranges::lower_bound(products_, loop, {}, &Product::loop);
    for (const Product& product : std::span(first, std::ranges::upper_bound(products_, loop, {}, &Product::loop))) {
      // The operands of a dead product are not copied.
      if (!live[product.value]) continue;
      const Value factor = in_first_trip(product.factor, loop);
      const Value step = b.alu(Op::IMul, in_first_trip(product.step, loop), factor);
      counters_.push_back({product.value, step, in_first_trip(product.value, loop)});
    }
    Rebuilder::visit_loop(loop);
    counters_.clear();
  }

  Value in_first_trip(Value value, Value loop) {
    const Inst& inst = old[value];
    if (value < loop || inst.op == Op::Const) return map(value);
    if (inst.op == Op::Phi) return map_arg(value, 0);
    std::array<Value, 3> args{};
    for (uint32_t n = 0; n < inst.arg_count; ++n) args.at(n) = in_first_trip(old.arg(value, n), loop);
    return b.emit({inst.op, inst.type, {args.data(), inst.arg_count}, inst.imm, inst.flags});
  }

  void collect_edge(Value join, uint32_t edge, std::vector<Value>& values) override {
    Rebuilder::collect_edge(join, edge, values);
    if (old.op(join) != Op::Loop) return;
    for (const Counter& counter : counters_)
      values.push_back(edge == 0 ? counter.current : b.alu(Op::IAdd, counter.current, counter.step));
  }

  void bind_join(Value join, Values values) override {
    Rebuilder::bind_join(join, values);
    if (old.op(join) != Op::Loop) return;
    const Values own = values.last(counters_.size());
    for (size_t n = 0; n < own.size(); ++n) counters_[n].current = own[n];
  }

  Value visit(Value value) override {
    const auto counter = std::ranges::find(counters_, value, &Counter::product);
    return counter != counters_.end() ? counter->current : copy(value);
  }

  std::span<const Product> products_;
  std::vector<Counter> counters_;  // Of the loop that is being copied.
};

}  // namespace

bool reduce_strength(Shader& shader, Context& context) {
  Function& function = shader.body;
  if (!function.may_have(Op::Loop) || !function.may_have(Op::IMul)) return false;
  std::vector<Product> products = find_products(function, context.options.costs);
  if (products.empty()) return false;
  // The wave as a whole multiplies as fast as it adds.
  mark_divergence(function);
  std::erase_if(products, [&](const Product& product) { return !function[product.value].is(flag::kDivergent); });
  for (Value value : function.all()) function[value].flags &= ~flag::kDivergent;
  if (products.empty()) return false;
  StrengthReducer(function, context.workspace, products).run();
  return true;
}

}  // namespace kiln::opt
