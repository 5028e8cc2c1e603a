// Regroups sums of products so that more of the products fuse with a sum.
//
//   (a * b + c * d) + t        =>    (t + a * b) + c * d
//   x * (a * b) + x * c        =>    x * (a * b + c)
//
// Both change the rounding, by no more than fusing a product does, and can overflow only where a term is within a few
// times of the largest float. Halves get there easily, and so keep their order. Shaders cannot rely on the written
// order of these sums, since Mesa's drivers regroup the same ones. They leave others alone, and so does Kiln.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "ir/evaluate.h"
#include "opt/algebraic/rewrites.h"

namespace kiln::opt::rules {
namespace {

using namespace ir;

/// A smaller constant is there to keep a sum clear of zero, which it can only do if it is added last.
constexpr double kLeastOrdinaryConstant = 1.0 / 1024;

/// A value without the negation that was in front of it.
struct Term {
  Value value = kNone;
  bool negated = false;
  bool dies = false;  // Nothing else reads it.
};

class SumRegrouper {
 public:
  SumRegrouper(Builder& builder, UseCounts uses) : b_(builder), function_(builder.function()), uses_(uses) {}

  [[nodiscard]] std::array<Term, 2> operands_of(Term term) const {
    const bool spreads_sign = function_.op(term.value) == Op::FAdd;
    return {term_of(function_.arg(term.value, 0), term.negated),
            term_of(function_.arg(term.value, 1), term.negated && spreads_sign)};
  }

  /// `chain` must be a sum of products, of which the first has nothing to fuse with.
  Value with_addend_first(Term chain, Term addend, uint32_t most_products) {
    if (is_dying(addend, Op::FMul) || is_tiny_constant(addend.value)) return kNone;
    // Two sums of equal terms cancel only if each is added up on its own, as in dot(a, a) - dot(b, b).
    if (function_.op(addend.value) == Op::FAdd && addend.negated != chain.negated) return kNone;
    std::array<Term, kMostRegroupedProducts> products;
    uint32_t count = 0;
    for (; !is(chain, Op::FMul); ++count) {
      if (!is_dying(chain, Op::FAdd) || count + 1 == most_products) return kNone;
      const auto [first, second] = operands_of(chain);
      const bool ends_in_second = is(second, Op::FMul);
      if (!ends_in_second && !is(first, Op::FMul)) return kNone;
      products[count] = ends_in_second ? second : first;
      chain = ends_in_second ? first : second;
    }
    // A difference of products may be meant to cancel, as a determinant does, and would then absorb the addend.
    const auto has_other_sign = [&](const Term& product) { return product.negated != chain.negated; };
    if (count == 0 || std::any_of(products.begin(), products.begin() + count, has_other_sign)) return kNone;
    Value sum = add(addend, chain);
    while (count-- > 0) sum = add({sum}, products[count]);
    return sum;
  }

  /// One term must be a product, and the other a product or a sum with one.
  Value with_common_factor_outside(Term other, Term product) {
    if (is(product, Op::FAdd)) std::swap(other, product);
    if (!is_dying(product, Op::FMul)) return kNone;
    if (!is_dying(other, Op::FAdd)) return factored(other, product, kNone);
    const std::array<Term, 2> terms = operands_of(other);
    for (uint32_t n = 0; n < 2; ++n) {
      const Value joined = factored(terms[n], product, terms[1 - n].value);
      if (joined != kNone) return add(terms[1 - n], {joined});
    }
    return kNone;
  }

 private:
  [[nodiscard]] Term term_of(Value value, bool negated) const {
    const bool dies = has_one_use(uses_, value);
    if (!is({value}, Op::FNeg)) return {value, negated, dies};
    const Value inner = function_.arg(value, 0);
    return {inner, !negated, dies && has_one_use(uses_, inner)};
  }

  [[nodiscard]] bool is(Term term, Op op) const {
    return function_.op(term.value) == op && !function_[term.value].is(flag::kExact);
  }
  [[nodiscard]] bool is_dying(Term term, Op op) const { return term.dies && is(term, op); }

  [[nodiscard]] bool is_tiny_constant(Value value) const {
    return function_.is_constant(value) &&
           std::fabs(float_from_bits(function_.type(value), function_[value].imm)) < kLeastOrdinaryConstant;
  }

  Value add(Term x, Term y) {
    const Value first = x.negated ? b_.alu(Op::FNeg, x.value) : x.value;
    return b_.alu(Op::FAdd, first, y.negated ? b_.alu(Op::FNeg, y.value) : y.value);
  }

  /// It pays only if one of the other factors is a product, which can then fuse. `rest` is what the first product is
  /// added to: in x - x * t + y * t it is also a factor, and only that form of a mix gives y exactly where t is 1.
  Value factored(Term first, Term second, Value rest) {
    if (!is_dying(first, Op::FMul)) return kNone;
    const std::array<Term, 2> left = operands_of(first);
    const std::array<Term, 2> right = operands_of(second);
    for (uint32_t pair = 0; pair < 4; ++pair) {
      const uint32_t l = pair / 2;
      const uint32_t r = pair % 2;
      if (left[l].value != right[r].value) continue;
      Term y = left[1 - l];
      Term z = right[1 - r];
      if ((!is_dying(y, Op::FMul) && !is_dying(z, Op::FMul)) || y.value == rest || z.value == rest) return kNone;
      y.negated ^= left[l].negated;
      z.negated ^= right[r].negated;
      return b_.alu(Op::FMul, left[l].value, add(y, z));
    }
    return kNone;
  }

  Builder& b_;
  const Function& function_;
  UseCounts uses_;
};

}  // namespace

Value regroup_sum(Builder& builder, Value sum, UseCounts uses, uint32_t most_products) {
  const Inst& inst = builder.function()[sum];
  if (inst.is(flag::kExact) || inst.type.bits < 32) return kNone;
  SumRegrouper regrouper(builder, uses);
  auto [earlier, later] = regrouper.operands_of({sum});
  if (later.value < earlier.value) std::swap(earlier, later);
  if (const Value factored = regrouper.with_common_factor_outside(earlier, later); factored != kNone) return factored;
  // Of two chains, the later one continues the earlier, so that no factor has to wait.
  const Value continued = regrouper.with_addend_first(later, earlier, most_products);
  return continued != kNone ? continued : regrouper.with_addend_first(earlier, later, most_products);
}

}  // namespace kiln::opt::rules
