#include "opt/algebraic/shared_factors.h"

#include <algorithm>
#include <bit>

namespace kiln::opt::rules {

using namespace ir;

/// A product of three factors has two multiplications and three pairs, and few products have more.
constexpr size_t kSlotsPerMultiplication = 2;

SharedFactors::SharedFactors(const Function& function, const PerValue<uint8_t>& uses) : function_(function) {
  roles_.reset(function.size());
  bool has_tree = false;
  uint32_t multiplications = 0;
  Value last_marker = kNone;
  for (Value value : function.all()) {
    const Inst& inst = function[value];
    if (has(inst.op, trait::kControl)) last_marker = value;
    if (inst.op != Op::FMul || inst.is(flag::kExact) || uses[value] == 0) continue;
    roles_[value] = Role::Root;
    ++multiplications;
    for (Value arg : function.args(value)) {
      // A tree stays between two markers, so that no multiplication moves into a loop.
      if (roles_[arg] != Role::Root || uses[arg] != 1 || arg < last_marker) continue;
      roles_[arg] = Role::Inner;
      has_tree = true;
    }
  }
  if (has_tree) count_pairs(multiplications);
}

void SharedFactors::count_pairs(uint32_t multiplications) {
  pairs_.resize(std::bit_ceil(kSlotsPerMultiplication * multiplications));
  size_t room = pairs_.size() * 3 / 4;  // Pairs beyond that go uncounted.
  for (Value value : function_.all()) {
    if (roles_[value] != Role::Root) continue;
    Product product;
    collect(value, product, 0);
    for (uint32_t a = 0; a < product.count; ++a) {
      for (uint32_t b = 0; b < a; ++b) {
        const auto [first, second] = std::minmax(product.factors[a], product.factors[b]);
        Pair& pair = pairs_[slot_of(first, second)];
        if (pair.products == 0 && room-- == 0) return;
        pair = {first, second, pair.products + 1};
      }
    }
  }
}

/// Leaves room for the operands that are waiting further up. A tree that does not fit is cut short.
void SharedFactors::collect(Value multiplication, Product& product, uint32_t waiting) const {
  for (uint32_t n = 0; n < 2; ++n) {
    const Value arg = function_.arg(multiplication, n);
    const uint32_t later = waiting + 1 - n;
    if (roles_[arg] == Role::Inner && product.count + later + 2 <= Product::kMaxFactors) {
      collect(arg, product, later);
    } else {
      product.factors[product.count++] = arg;
    }
  }
}

size_t SharedFactors::slot_of(Value a, Value b) const {
  const auto [first, second] = std::minmax(a, b);
  const uint64_t hash = (uint64_t{index(first)} << 32 | index(second)) * 0x9e3779b97f4a7c15;
  for (size_t slot = hash >> (64 - std::countr_zero(pairs_.size()));; slot = (slot + 1) & (pairs_.size() - 1)) {
    const Pair& pair = pairs_[slot];
    if (pair.products == 0 || (pair.first == first && pair.second == second)) return slot;
  }
}

Product SharedFactors::product_at(Value value) const {
  Product product;
  if (roles_[value] != Role::Root) return product;
  collect(value, product, 0);
  if (product.count < 3) return product;
  auto& factors = product.factors;
  std::sort(factors.begin(), factors.begin() + std::min(product.count, Product::kMaxFactors));
  // A factor that comes twice would be counted twice with each of the others.
  if (std::adjacent_find(factors.begin(), factors.begin() + product.count) != factors.begin() + product.count)
    return product;

  const auto together = [&](uint32_t a, uint32_t b) { return pairs_[slot_of(factors[a], factors[b])].products; };
  const auto share = [&](uint32_t n) {
    std::rotate(factors.begin() + product.shared++, factors.begin() + n, factors.begin() + n + 1);
  };
  std::pair<uint32_t, uint32_t> best{0, 1};
  for (uint32_t b = 2; b < product.count; ++b) {
    for (uint32_t a = 0; a < b; ++a) {
      if (together(a, b) > together(best.first, best.second)) best = {a, b};
    }
  }
  if (together(best.first, best.second) < 2) return product;
  share(best.first);
  share(best.second);
  for (uint32_t n = 2; n < product.count && product.shared + 1 < product.count; ++n) {
    if (together(0, n) >= 2 && together(1, n) >= 2) share(n);
  }
  return product;
}

}  // namespace kiln::opt::rules
