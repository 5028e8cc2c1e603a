#include "opt/lower/division.h"

#include <algorithm>

#include "ir/evaluate.h"
#include "opt/algebraic/known_bits.h"

namespace kiln::opt {
namespace {

using namespace ir;

struct Division {
  Value quotient;
  Value remainder;
};

/// Below this, the errors of a float quotient stay under half the distance that `divide_small` keeps from an integer.
constexpr uint64_t kSmallDividends = 1 << 19;
constexpr uint64_t kLargestMagnitude = uint64_t{1} << 31;
/// It lacks 2^-22 of the whole, which is all that the conversion, the reciprocal and the product can add together.
constexpr float kBelowTwoToThe32 = 4294966272.0F;

Value exactly(Builder& b, Op op, std::initializer_list<Value> args) { return b.emit(op, k32, args, 0, flag::kExact); }
Value inverse_of(Builder& b, Value divisor) { return exactly(b, Op::FRcp, {b.emit(Op::UToF, k32, {divisor})}); }
Value as_number(Builder& b, Value condition) { return b.alu(Op::Select, condition, b.word(1), b.word(0)); }

Division with_remainder(Builder& b, Value dividend, Value divisor, Value quotient) {
  return {quotient, b.alu(Op::ISub, dividend, b.alu(Op::IMul, quotient, divisor))};
}

/// (x + 1/2) / d has the same whole part as x / d, and lies at least 1 / 2d away from any integer.
Division divide_small(Builder& b, Value dividend, Value divisor) {
  const Value inverse = inverse_of(b, divisor);
  const Value real = b.emit(Op::UToF, k32, {dividend});
  const Value between = exactly(b, Op::FAdd, {real, b.number(0.5F)});
  return with_remainder(b, dividend, divisor, exactly(b, Op::FToU, {exactly(b, Op::FMul, {between, inverse})}));
}

/// What 2^32 exceeds the product of a divisor and its reciprocal by.
Value shortfall(Builder& b, Value reciprocal, Value divisor) {
  return b.alu(Op::IMul, reciprocal, b.alu(Op::ISub, b.word(0), divisor));
}

/// After T. Rodeheffer, "Software Integer Division" (2008): a float reciprocal that errs low and one Newton step give
/// a number that is below 2^32 / d, by less than 2.
Value reciprocal_of(Builder& b, Value divisor) {
  const Value inverse = inverse_of(b, divisor);
  const Value estimate = exactly(b, Op::FToU, {exactly(b, Op::FMul, {inverse, b.number(kBelowTwoToThe32)})});
  return b.alu(Op::IAdd, estimate, b.alu(Op::UMulHigh, estimate, shortfall(b, estimate, divisor)));
}

/// The first quotient lacks the reciprocal's error times x / 2^32, rounded up. That is at most 2, and at most 1 where
/// the dividend is at most 2^31 or the error at most 1. A divisor that the lanes share pays for the latter only once.
Division divide_unsigned(Builder& b, Value dividend, uint64_t largest, Value divisor, bool divisor_is_uniform) {
  if (largest < kSmallDividends) return divide_small(b, dividend, divisor);
  Value reciprocal = reciprocal_of(b, divisor);
  int corrections = largest <= kLargestMagnitude ? 1 : 2;
  if (corrections == 2 && divisor_is_uniform) {
    const Value has_room = b.alu(Op::ULt, divisor, shortfall(b, reciprocal, divisor));
    reciprocal = b.alu(Op::IAdd, reciprocal, as_number(b, has_room));
    corrections = 1;
  }
  auto [quotient, remainder] = with_remainder(b, dividend, divisor, b.alu(Op::UMulHigh, dividend, reciprocal));
  for (; corrections > 0; --corrections) {
    quotient = b.alu(Op::IAdd, quotient, as_number(b, b.alu(Op::UGe, remainder, divisor)));
    // Where the difference wraps, it is the larger of the two.
    remainder = b.alu(Op::UMin, remainder, b.alu(Op::ISub, remainder, divisor));
  }
  return {quotient, remainder};
}

/// Negates x where the source is negative. Lanes add the 1 rather than subtract -1, since chips have an instruction
/// for a sum with an xor, and the shifts are shared by all values that take this sign.
Value with_sign_of(Builder& b, Value x, Value source, bool is_uniform) {
  const Value sign = b.alu(Op::IShr, source, b.word(31));
  const Value flipped = b.alu(Op::Xor, x, sign);
  return is_uniform ? b.alu(Op::ISub, flipped, sign) : b.alu(Op::IAdd, flipped, b.alu(Op::UShr, source, b.word(31)));
}

}  // namespace

Value build_division(Builder& b, Op op, Value x, Value y, UniformOperands uniform) {
  const uint64_t largest = known_bits(b.function(), x, Effort::Thorough).most;
  if (op == Op::UDiv) return divide_unsigned(b, x, largest, y, uniform.divisor).quotient;
  if (op == Op::URem) return divide_unsigned(b, x, largest, y, uniform.divisor).remainder;
  const bool is_uniform = uniform.dividend && uniform.divisor;
  const bool is_positive = known_bits(b.function(), y, Effort::Thorough).most < kLargestMagnitude;
  const Value dividend = is_positive && !is_uniform ? with_sign_of(b, x, x, false) : b.alu(Op::IAbs, x);
  const Value divisor = is_positive ? y : b.alu(Op::IAbs, y);
  const Division magnitudes =
      divide_unsigned(b, dividend, std::min(largest, kLargestMagnitude), divisor, uniform.divisor);
  if (op == Op::IRem) return with_sign_of(b, magnitudes.remainder, x, is_uniform);
  return with_sign_of(b, magnitudes.quotient, is_positive ? x : b.alu(Op::Xor, x, y), is_uniform);
}

Value build_float_sign(Builder& b, Value x) {
  const Type type = b.type(x);
  const auto number = [&](double value) { return b.constant(type, float_to_bits(type, value)); };
  const Value below = b.alu(Op::Select, b.alu(Op::FLt, x, number(0)), number(-1), number(0));
  return b.alu(Op::Select, b.alu(Op::FLt, number(0), x), number(1), below);
}

}  // namespace kiln::opt
