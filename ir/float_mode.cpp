// Arithmetic that flushes denormals or rounds toward zero, built on the plain kind in evaluate.cpp.
#include <cfenv>
#include <cmath>

#include "ir/denormals.h"
#include "ir/evaluate.h"

namespace kiln::ir {
namespace {

uint64_t without_denormal(Type type, uint64_t bits) {
  const uint64_t exponent = float_to_bits(type, INFINITY);
  return (bits & exponent) != 0 ? bits : bits & ~(type.mask() >> 1);
}

/// The transcendental operations are approximations in any mode, and the others are exact.
bool rounds_by_mode(Op op) {
  return op == Op::FAdd || op == Op::FMul || op == Op::FFma || op == Op::FDiv || op == Op::FFract || op == Op::FLdexp ||
         op == Op::FToF || op == Op::IToF || op == Op::UToF;
}

/// Rounding toward zero twice, first to a double, gives what rounding once does.
uint64_t evaluate_toward_zero(Op op, Type result, const std::array<Scalar, 3>& operands) {
  const int before = std::fegetround();
  std::fesetround(FE_TOWARDZERO);
  const uint64_t wide = evaluate(op, k64, operands);
  std::fesetround(before);
  const double number = float_from_bits(k64, wide);
  const uint64_t nearest = float_to_bits(result, number);
  return std::fabs(float_from_bits(result, nearest)) > std::fabs(number) ? nearest - 1 : nearest;
}

uint64_t evaluate_specially(Op op, Type result, std::array<Scalar, 3> operands, FloatMode mode) {
  // These two are conversions whose half lies in a word.
  if (op == Op::PackHalf) return evaluate_specially(Op::FToF, k16, operands, mode);
  if (op == Op::UnpackHalf) return evaluate_specially(Op::FToF, k32, {{{k16, operands[0].bits & 0xffff}}}, mode);
  if (has(op, trait::kFloat) && op != Op::FNeg && op != Op::FAbs) {
    for (Scalar& operand : std::span(operands).first(op == Op::FLdexp ? 1 : 3)) {
      if (mode.flushes(operand.type.bits)) operand.bits = without_denormal(operand.type, operand.bits);
    }
  }
  const bool truncates = rounds_by_mode(op) && mode.truncates(result.bits);
  const uint64_t bits = truncates ? evaluate_toward_zero(op, result, operands) : evaluate(op, result, operands);
  return flushes_result(op) && mode.flushes(result.bits) ? without_denormal(result, bits) : bits;
}

}  // namespace

uint64_t evaluate(Op op, Type result, const std::array<Scalar, 3>& operands, FloatMode mode) {
  return mode.is_plain() ? evaluate(op, result, operands) : evaluate_specially(op, result, operands, mode);
}

bool flushes_result(Op op) {
  if (op == Op::IToF || op == Op::UToF || op == Op::UnpackHalf) return true;
  const bool gives_float = info(op).signature[0] == 'T' && op != Op::FToI && op != Op::FToU;
  return has(op, trait::kFloat) && gives_float && op != Op::FNeg && op != Op::FAbs;
}

bool is_flushed(const Function& function, Value value) {
  while (function.op(value) == Op::FNeg || function.op(value) == Op::FAbs) value = function.arg(value, 0);
  const Inst& inst = function[value];
  return inst.op == Op::Const ? without_denormal(inst.type, inst.imm) == inst.imm : flushes_result(inst.op);
}

}  // namespace kiln::ir
