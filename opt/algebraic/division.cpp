// After Granlund and Montgomery, "Division by Invariant Integers using Multiplication". With N-bit numbers,
//
//   x / d = (x * m) >> (N + s),  where m = 2^(N + s) / d, rounded up,
//
// as long as the excess of m * d over 2^(N + s), times x, stays below 2^(N + s). The smallest such s is taken. A small
// dividend needs no high product at all, since x * m then fits a word at a much smaller scale.
#include <bit>
#include <optional>

#include "opt/algebraic/known_bits.h"
#include "opt/algebraic/rewrites.h"

namespace kiln::opt::rules {
namespace {

using namespace ir;
using Wide = __uint128_t;

struct Reciprocal {
  Wide multiplier;
  uint32_t shift;
};

/// The divisor is no power of two, and is below half the type's range.
Reciprocal reciprocal(Type type, uint64_t divisor, uint64_t largest_dividend) {
  for (uint32_t shift = 0;; ++shift) {
    const Wide scale = Wide{1} << (type.bits + shift);
    const Wide multiplier = scale / divisor + 1;
    if ((multiplier * divisor - scale) * largest_dividend < scale) return {multiplier, shift};
  }
}

/// The shift is the whole scale here. Those that leave a whole half or byte come first, since an operand can often
/// select that for nothing.
std::optional<Reciprocal> short_reciprocal(uint64_t divisor, uint64_t largest_dividend) {
  for (uint32_t shift : {16, 24, 12, 14, 18, 20, 22, 26}) {
    const uint64_t scale = uint64_t{1} << shift;
    const uint64_t multiplier = scale / divisor + 1;
    const bool is_exact = (multiplier * divisor - scale) * largest_dividend < scale;
    if (is_exact && multiplier * largest_dividend <= UINT32_MAX) return Reciprocal{multiplier, shift};
  }
  return std::nullopt;
}

Value unsigned_quotient(Builder& b, Value x, uint64_t divisor, uint64_t largest) {
  const Type type = b.type(x);
  if (divisor > largest) return b.constant(type, 0);
  const int zeros = std::countr_zero(divisor);
  if (std::has_single_bit(divisor)) return b.alu(Op::UShr, x, b.word(zeros));
  if (divisor > largest / 2) {
    const Value fits = b.alu(Op::UGe, x, b.constant(type, divisor));
    return b.alu(Op::Select, fits, b.constant(type, 1), b.constant(type, 0));
  }
  if (const std::optional<Reciprocal> small = type == k32 ? short_reciprocal(divisor, largest) : std::nullopt) {
    const Value product = b.alu(Op::IMul, x, b.constant(type, static_cast<uint64_t>(small->multiplier)));
    return b.alu(Op::UShr, product, b.word(small->shift));
  }
  const auto [multiplier, shift] = reciprocal(type, divisor, largest);
  const bool too_wide = multiplier > type.mask();
  if (too_wide && zeros != 0) {
    return unsigned_quotient(b, b.alu(Op::UShr, x, b.word(zeros)), divisor >> zeros, largest >> zeros);
  }
  const Value high = b.alu(Op::UMulHigh, x, b.constant(type, static_cast<uint64_t>(multiplier)));
  if (!too_wide) return b.alu(Op::UShr, high, b.word(shift));
  // The multiplier's top bit adds x. The mean of x and the product is their sum without its overflow.
  const Value half_difference = b.alu(Op::UShr, b.alu(Op::ISub, x, high), b.word(1));
  return b.alu(Op::UShr, b.alu(Op::IAdd, half_difference, high), b.word(shift - 1));
}

/// Shifts round down, so a negative dividend needs a correction to round towards zero.
Value signed_quotient(Builder& b, Value x, uint64_t divisor) {
  const Type type = b.type(x);
  if (divisor == 1) return x;
  const Value top = b.word(type.bits - 1);
  if (std::has_single_bit(divisor)) {
    const int zeros = std::countr_zero(divisor);
    const Value bias = b.alu(Op::UShr, zeros == 1 ? x : b.alu(Op::IShr, x, top), b.word(type.bits - zeros));
    return b.alu(Op::IShr, b.alu(Op::IAdd, x, bias), b.word(zeros));
  }
  const auto [multiplier, shift] = reciprocal(type, divisor, type.mask() / 2 + 1);
  Value high = b.alu(Op::IMulHigh, x, b.constant(type, static_cast<uint64_t>(multiplier)));
  if (multiplier > type.mask() / 2) high = b.alu(Op::IAdd, high, x);  // It was read as negative.
  const Value rounded_down = b.alu(Op::IShr, high, b.word(shift));
  return b.alu(Op::IAdd, rounded_down, b.alu(Op::UShr, x, top));
}

/// Dividends that differ by a multiple of the divisor, as in an unrolled loop, share one division.
Value without_multiple(Builder& b, const Proposal& proposal, uint64_t divisor) {
  const Function& function = b.function();
  const Value sum = proposal.args[0];
  if (function.op(sum) != Op::IAdd || !function.is_constant(function.arg(sum, 1))) return kNone;
  const Value x = function.arg(sum, 0);
  const uint64_t added = function[function.arg(sum, 1)].imm;
  const bool wraps = known_bits(function, x, Effort::Thorough).most > proposal.type.mask() - added;
  if (wraps || added % divisor != 0) return kNone;
  const Value by = b.constant(proposal.type, divisor);
  if (proposal.op == Op::URem || proposal.op == Op::IRem) return b.alu(Op::URem, x, by);
  const Value quotient = b.alu(Op::UDiv, x, by);
  return b.alu(Op::IAdd, quotient, b.constant(proposal.type, added / divisor));
}

}  // namespace

Value divide_by_constant(Builder& b, const Proposal& proposal) {
  const Function& function = b.function();
  const Value x = proposal.args[0];
  if (!function.is_constant(proposal.args[1]) || function.is_constant(proposal.args[1], 0)) return kNone;
  const Type type = proposal.type;
  const uint64_t divisor = function[proposal.args[1]].imm;
  const bool is_signed = proposal.op == Op::IDiv || proposal.op == Op::IRem;
  const bool is_remainder = proposal.op == Op::URem || proposal.op == Op::IRem;
  const bool negative = is_signed && divisor > type.mask() / 2;
  const uint64_t magnitude = negative ? -divisor & type.mask() : divisor;
  const uint64_t largest = known_bits(function, x, Effort::Thorough).most;
  const bool may_be_negative = is_signed && largest > type.mask() / 2;

  if (const Value shared = may_be_negative || negative ? kNone : without_multiple(b, proposal, divisor);
      shared != kNone)
    return shared;
  if (is_remainder && !may_be_negative && std::has_single_bit(magnitude)) {
    return b.alu(Op::And, x, b.constant(type, magnitude - 1));
  }
  const Value quotient =
      may_be_negative ? signed_quotient(b, x, magnitude) : unsigned_quotient(b, x, magnitude, largest);
  if (is_remainder) return b.alu(Op::ISub, x, b.alu(Op::IMul, quotient, b.constant(type, magnitude)));
  return negative ? b.alu(Op::ISub, b.constant(type, 0), quotient) : quotient;
}

}  // namespace kiln::opt::rules
