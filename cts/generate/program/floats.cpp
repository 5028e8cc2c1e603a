// Floats with one right value. A compiler may reorder and fuse float arithmetic, so each value has a bound on its
// digits, and an operation is made only where every order of it is exact. The sign of a zero is never observed.

#include <algorithm>
#include <cmath>

#include "cts/generate/program/generator.h"
#include "ir/evaluate.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;

/// The bits of a float, with those of 0 for -0.
Value bits_of(Generator& g, Value value) {
  const Type type = value.type.as(Kind::Integer);
  const Value bits = g.emit(OpBitcast, type, {value.id});
  const Value zero = g.constant(type, 0);
  const Value magnitude = g.with_constant(OpShiftLeftLogical, bits, 1);
  return select(g, g.emit(OpIEqual, type.as(Kind::Bool), {magnitude.id, zero.id}), zero, bits);
}

Value precise(Generator& g, spv::Op op, Value first, Value second) {
  const Value result = g.emit(op, first.type, {first.id, second.id});
  g.module.decorate(result.id, spv::Decoration::NoContraction);
  return result;
}

/// Has all its digits, but is small enough that a sum of products of two is finite.
Value inexact_operand(Generator& g, Request request) {
  const Type type = request.type.as(Kind::Float);
  Value integer = operand(g, request, request.type);
  if (type.bits != 32) integer = g.with_constant(OpShiftRightArithmetic, integer, 1);
  const Value converted = g.emit(OpConvertSToF, type, {integer.id});
  return precise(g, OpFMul, converted, float_constant(g, type, 0.0071));
}

}  // namespace

Value float_constant(Generator& g, Type type, double number) {
  Value value = g.constant(type, ir::float_to_bits({static_cast<uint8_t>(type.bits), 1}, number));
  while (std::fabs(number) > std::ldexp(1, static_cast<int>(value.digits.whole))) ++value.digits.whole;
  while (std::fmod(std::ldexp(number, static_cast<int>(value.digits.fraction)), 1) != 0) ++value.digits.fraction;
  return value;
}

Digits stored_digits(Type type) {
  if (type.kind != Kind::Float) return {};
  return type.bits == 16 ? Digits{3, 1} : type.bits == 32 ? Digits{7, 3} : Digits{16, 5};
}

Digits widest(Digits first, Digits second) {
  return {std::max(first.whole, second.whole), std::max(first.fraction, second.fraction)};
}

bool is_exact(Type type, Digits digits) {
  return digits.whole + digits.fraction <= (type.bits == 16 ? 10 : type.bits == 32 ? 23 : 52);
}

Value confine(Generator& g, Value value, Digits digits) {
  const Type type = value.type;
  if (value.digits.whole > digits.whole) {
    const double most = std::ldexp(1, static_cast<int>(digits.whole));
    value.id =
        g.glsl(GLSLstd450FClamp, type, {value.id, float_constant(g, type, -most).id, float_constant(g, type, most).id})
            .id;
    value.digits.whole = digits.whole;
  }
  if (value.digits.fraction > digits.fraction) {
    value.id = g.glsl(g.choices.one_of({GLSLstd450Floor, GLSLstd450Ceil, GLSLstd450RoundEven}), type, {value.id}).id;
    value.digits.fraction = 0;
  }
  return value;
}

Value to_float(Generator& g, Value value, Type type) {
  const Digits stored = stored_digits(type);
  if (value.type.kind == Kind::Float) {
    if (!is_exact(type, value.digits)) value = confine(g, value, stored);
    return {g.emit(OpFConvert, type, {value.id}).id, type, value.digits};
  }
  const bool is_signed = g.choices.one_in(2);
  uint32_t whole = value.type.bits;
  if (!is_exact(type, {whole}) || g.choices.one_in(2)) {
    whole = g.choices.between(2, std::min(stored.whole, 7U));
    value = g.with_constant(OpBitwiseAnd, value, (2U << (whole - 1)) - 1);
    if (is_signed) value = g.with_constant(OpISub, value, 1U << (whole - 1));
  }
  return {g.emit(is_signed ? OpConvertSToF : OpConvertUToF, type, {value.id}).id, type, {whole}};
}

Value to_integer(Generator& g, Value value) {
  if (g.choices.one_in(3)) return bits_of(g, value);
  if (!is_exact(value.type, value.digits)) value = confine(g, value, stored_digits(value.type));
  Type type{Kind::Integer, g.choices.one_in(6) ? g.choices.one_of({8U, 16U, 64U}) : std::min(value.type.bits, 32U),
            value.type.count};
  while (value.digits.whole + value.digits.fraction + 2 > type.bits) type.bits *= 2;
  if (value.digits.fraction > 0 && !g.choices.one_in(4)) {
    const Value scale = float_constant(g, value.type, std::ldexp(1, static_cast<int>(value.digits.fraction)));
    value = g.emit(OpFMul, value.type, {value.id, scale.id});
  }
  if (!g.choices.one_in(4)) return g.emit(OpConvertFToS, type, {value.id});
  return g.emit(OpConvertFToU, type, {g.glsl(GLSLstd450FAbs, value.type, {value.id}).id});
}

/// Arithmetic that does round, each step to the nearest even number, and that nothing may fuse.
Made rounded_arithmetic(Generator& g, Request request) {
  if (request.type.kind != Kind::Integer || request.type.bits == 8) return {};
  const Value first = inexact_operand(g, request);
  const Value product = precise(g, OpFMul, first, inexact_operand(g, request));
  const Value term = inexact_operand(g, request);
  Value result = precise(g, g.choices.one_of({OpFAdd, OpFSub}), product, term);
  if (request.type.bits == 32 || !g.choices.one_in(2)) return bits_of(g, result);
  // A product that is narrowed is rounded twice.
  const Type wide = result.type.bits == 16 ? kFloat.times(result.type.count) : result.type;
  if (wide != result.type) result = g.emit(OpFConvert, wide, {result.id});
  result = precise(g, OpFMul, result, float_constant(g, wide, 0.7));
  result = g.emit(OpFConvert, {Kind::Float, wide.bits / 2, wide.count}, {result.id});
  return convert(g, bits_of(g, result), request.type);
}

Made half_packing(Generator& g, Request request) {
  constexpr Type kPair = kFloat.times(2);
  const Value pair = confine(g, operand(g, request, kPair), stored_digits({Kind::Float, 16}));
  const Value packed = g.glsl(GLSLstd450PackHalf2x16, kWord, {pair.id});
  const Value halves = g.choices.one_in(2) ? g.glsl(GLSLstd450UnpackHalf2x16, kPair, {packed.id})
                                           : g.emit(OpBitcast, {Kind::Float, 16, 2}, {packed.id});
  return convert(g, {halves.id, halves.type, pair.digits}, request.type);
}

Made dot_product(Generator& g, Request request) {
  const Type type = request.type;
  if (type.kind != Kind::Float) return {};
  const bool scales = type.count > 1;
  const Type vector = scales ? type : type.times(g.choices.between(2, 4));
  const Value first = confine(g, operand(g, request, vector), stored_digits(type));
  const Value second = confine(g, operand(g, request, scales ? type.scalar() : vector), stored_digits(type));
  return Value{
      g.emit(scales ? OpVectorTimesScalar : OpDot, type, {first.id, second.id}).id,
      type,
      {first.digits.whole + second.digits.whole + (scales ? 0 : 2), first.digits.fraction + second.digits.fraction}};
}

}  // namespace kiln::cts::generate
