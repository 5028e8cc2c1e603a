#include "opt/lower/division.h"

#include "ir/evaluate.h"

namespace kiln::opt {
namespace {

using namespace ir;

struct Division {
  Value quotient;
  Value remainder;
};

/// After T. Rodeheffer, "Software Integer Division" (2008): a float reciprocal that errs low and one Newton step leave
/// the quotient at most 2 too small.
Division divide_unsigned(Builder& b, Value dividend, Value divisor) {
  // A divisor that is rounded toward zero loses twice as much, which makes its reciprocal larger.
  const float just_below_two_to_the_32 = b.function().float_mode.truncates(32) ? 4294966272.0F : 4294966784.0F;
  const Value estimate = b.emit(Op::FRcp, k32, {b.emit(Op::UToF, k32, {divisor})}, 0, flag::kExact);
  const Value scaled = b.emit(Op::FMul, k32, {estimate, b.number(just_below_two_to_the_32)}, 0, flag::kExact);
  Value reciprocal = b.emit(Op::FToU, k32, {scaled}, 0, flag::kExact);
  const Value error = b.alu(Op::IMul, reciprocal, b.alu(Op::ISub, b.word(0), divisor));
  reciprocal = b.alu(Op::IAdd, reciprocal, b.alu(Op::UMulHigh, reciprocal, error));

  Value quotient = b.alu(Op::UMulHigh, dividend, reciprocal);
  Value remainder = b.alu(Op::ISub, dividend, b.alu(Op::IMul, quotient, divisor));
  for (int correction = 0; correction < 2; ++correction) {
    const Value too_small = b.alu(Op::UGe, remainder, divisor);
    quotient = b.alu(Op::IAdd, quotient, b.alu(Op::Select, too_small, b.word(1), b.word(0)));
    // Where the difference wraps, it is the larger of the two.
    remainder = b.alu(Op::UMin, remainder, b.alu(Op::ISub, remainder, divisor));
  }
  return {quotient, remainder};
}

Value with_sign_of(Builder& b, Value magnitude, Value source) {
  const Value sign = b.alu(Op::IShr, source, b.word(b.type(source).bits - 1));
  return b.alu(Op::ISub, b.alu(Op::Xor, magnitude, sign), sign);
}

}  // namespace

Value build_division(Builder& b, Op op, Value x, Value y) {
  if (op == Op::UDiv) return divide_unsigned(b, x, y).quotient;
  if (op == Op::URem) return divide_unsigned(b, x, y).remainder;
  const Value dividend = b.alu(Op::IAbs, x);
  const Division magnitudes = divide_unsigned(b, dividend, b.alu(Op::IAbs, y));
  if (op == Op::IRem) return with_sign_of(b, magnitudes.remainder, x);
  return with_sign_of(b, magnitudes.quotient, b.alu(Op::Xor, x, y));
}

Value build_float_sign(Builder& b, Value x) {
  const Type type = b.type(x);
  const auto number = [&](double value) { return b.constant(type, float_to_bits(type, value)); };
  const Value below = b.alu(Op::Select, b.alu(Op::FLt, x, number(0)), number(-1), number(0));
  return b.alu(Op::Select, b.alu(Op::FLt, number(0), x), number(1), below);
}

}  // namespace kiln::opt
