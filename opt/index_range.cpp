#include "opt/index_range.h"

#include <algorithm>
#include <numeric>

#include "opt/algebraic/known_bits.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// Enough for an array of matrices with a constant offset.
constexpr int kIndexDepth = 4;

/// A word is `first` plus a multiple of `step`, and at most `last`. The step of a constant is 0.
struct Multiples {
  uint64_t first = 0;
  uint64_t step = 0;
  uint64_t last = 0;
};

uint64_t lowest_one(uint64_t bits) { return bits & -bits; }

/// Past the end of the words, only the powers of two in a step still hold.
Multiples wrapped(Multiples exact) {
  if (exact.last <= UINT32_MAX) return exact;
  const uint64_t step = lowest_one(exact.step | uint64_t{1} << 31);
  return {exact.first % step, step, UINT32_MAX};
}

Multiples multiples_of(const Function& function, Value value, int depth) {
  const Inst& inst = function[value];
  if (inst.op == Op::Const) return {inst.imm, 0, inst.imm};
  const auto operand = [&](uint32_t n) { return multiples_of(function, function.arg(value, n), depth - 1); };
  if (depth != 0 && inst.op == Op::IAdd) {
    const Multiples a = operand(0);
    const Multiples b = operand(1);
    return wrapped({a.first + b.first, std::gcd(a.step, b.step), a.last + b.last});
  }
  if (depth != 0 && (inst.op == Op::IMul || inst.op == Op::Shl) && function.is_constant(function.arg(value, 1))) {
    const uint64_t constant = function[function.arg(value, 1)].imm;
    const uint64_t factor = inst.op == Op::IMul ? constant : uint64_t{1} << constant % 32;
    const Multiples a = operand(0);
    return wrapped({a.first * factor, a.step * factor, a.last * factor});
  }
  const uint64_t ones = possible_ones(function, value) & UINT32_MAX;
  return {0, lowest_one(ones), ones};
}

}  // namespace

IndexRange range_of_index(const Function& function, Value index, uint32_t count) {
  const Multiples multiples = multiples_of(function, index, kIndexDepth);
  return {multiples.first, std::max<uint64_t>(multiples.step, 1), std::min<uint64_t>(multiples.last + 1, count)};
}

}  // namespace kiln::opt
