// SPIR-V's own arithmetic, logic, comparisons and conversions.
#include <bit>
#include <limits>

#include "spirv_in/float_controls.h"
#include "spirv_in/handlers.h"
#include "spirv_in/number.h"

namespace kiln::spirv_in {
namespace {

using enum spv::Op;

/// Takes the divisor's sign, where the remainder has the dividend's.
Number signed_modulus(const Scalars& in) {
  const uint64_t divisor = in.y.is_constant() ? in.y.bits() : 0;
  const bool is_positive = divisor != 0 && divisor <= in.y.type().mask() >> 1;
  if (is_positive && std::has_single_bit(divisor)) return in.x(Op::And, in.x.integer(divisor - 1));
  const Number remainder = in.x(Op::IRem, in.y);
  // As an unsigned number, a negative remainder is larger than its sum with the divisor.
  if (is_positive) return remainder(Op::UMin, remainder(Op::IAdd, in.y));
  // So it is for any divisor, once both have been negated where that is negative.
  const Number top = in.x.word(in.y.type().bits - 1);
  const Number all_if_negative = in.y(Op::IShr, top);
  const Number one_if_negative = in.y(Op::UShr, top);
  const auto negated_alike = [&](Number x) { return x(Op::Xor, all_if_negative)(Op::IAdd, one_if_negative); };
  const Number turned = negated_alike(remainder);
  const Number wrapped = turned(Op::IAdd, in.y(Op::IAbs));
  return negated_alike(turned(Op::UMin, wrapped));
}

Number less_or_greater(const Scalars& in) {
  const Number less = in.x.exactly(Op::FLt, in.y);
  return less(Op::Or, in.y.exactly(Op::FLt, in.x));
}

/// The IR takes a width modulo 32, but a SPIR-V field may be the whole word.
Number unless_whole_word(Number width, Number field, Number whole) {
  return choose(width(Op::ULt, width.word(32)), field, whole);
}

Number insert_field(const Scalars& in) {
  const Number one = in.x.word(1);
  const Number mask = one(Op::Shl, in.w)(Op::ISub, one)(Op::Shl, in.z);
  return unless_whole_word(in.w, mask(Op::BitSelect, in.y(Op::Shl, in.z), in.x), in.y);
}

/// What is too small for a normal half becomes zero.
Number quantize_to_half(const Scalars& in) {
  require(in.result == ir::k32, "the operand must have 32 bits");
  // Rounding toward zero would never give the infinity that too large a number must become.
  const bool may_truncate = in.x.builder->function().float_mode.truncates(16 | 64);
  const Number rounded = may_truncate ? convert_to_nearest({.x = in.x, .result = ir::k16}).as_float(ir::k32)
                                      : in.x.exactly(Op::PackHalf)(Op::UnpackHalf);
  const Number tiny = magnitude(in.x).exactly(Op::FLt, in.x.real(0x1p-14));
  return choose(tiny, in.x(Op::And, in.x.word(0x80000000)), rounded);
}

Number count_bits(const Scalars& in) {
  const Number count = in.x(Op::BitCount);
  return in.result == ir::k32 ? count : count.convert(Op::UToU, in.result);
}

template <Op kOp>
Number converted(const Scalars& in) {
  return in.x.convert(kOp, in.result);
}
template <Op kOp>
Number swapped(const Scalars& in) {
  return in.y(kOp, in.x);
}

constexpr Componentwise kCoreRows[] = {
    {OpConvertFToU, "I:f", converted<Op::FToU>},
    {OpConvertFToS, "I:f", converted<Op::FToI>},
    {OpConvertSToF, "F:i", converted<Op::IToF>},
    {OpConvertUToF, "F:i", converted<Op::UToF>},
    {OpUConvert, "I:i", converted<Op::UToU>},
    {OpSConvert, "I:i", converted<Op::IToI>},
    {OpFConvert, "F:f", converted<Op::FToF>},
    {OpQuantizeToF16, "f:f", quantize_to_half},

    {OpSNegate, "i:i", [](const Scalars& in) { return in.x.integer(0)(Op::ISub, in.x); }},
    {OpIAdd, "i:ii", Op::IAdd},
    {OpISub, "i:ii", Op::ISub},
    {OpIMul, "i:ii", Op::IMul},
    {OpUDiv, "i:ii", Op::UDiv},
    {OpSDiv, "i:ii", Op::IDiv},
    {OpUMod, "i:ii", Op::URem},
    {OpSRem, "i:ii", Op::IRem},
    {OpSMod, "i:ii", signed_modulus},

    {OpFNegate, "f:f", Op::FNeg},
    {OpFAdd, "f:ff", Op::FAdd},
    {OpFSub, "f:ff", [](const Scalars& in) { return in.x - in.y; }},
    {OpFMul, "f:ff", Op::FMul},
    {OpVectorTimesScalar, "f:ff", Op::FMul},
    {OpMatrixTimesScalar, "f:ff", Op::FMul},
    {OpFDiv, "f:ff", [](const Scalars& in) { return in.x / in.y; }},
    {OpFRem, "f:ff", [](const Scalars& in) { return in.x - in.y * (in.x / in.y)(Op::FTrunc); }},
    {OpFMod, "f:ff", [](const Scalars& in) { return in.x - in.y * (in.x / in.y)(Op::FFloor); }},
    {OpIsNan, "b:f", [](const Scalars& in) { return in.x.exactly(Op::FNe, in.x); }},
    {OpIsInf, "b:f", [](const Scalars& in) { return is_infinite(in.x); }},

    {OpLogicalEqual, "b:bb", [](const Scalars& in) { return !in.x(Op::Xor, in.y); }},
    {OpLogicalNotEqual, "b:bb", Op::Xor},
    {OpLogicalOr, "b:bb", Op::Or},
    {OpLogicalAnd, "b:bb", Op::And},
    {OpLogicalNot, "b:b", Op::Not},

    {OpIEqual, "b:ii", Op::IEq},
    {OpINotEqual, "b:ii", Op::INe},
    {OpULessThan, "b:ii", Op::ULt},
    {OpSLessThan, "b:ii", Op::ILt},
    {OpUGreaterThanEqual, "b:ii", Op::UGe},
    {OpSGreaterThanEqual, "b:ii", Op::IGe},
    {OpUGreaterThan, "b:ii", swapped<Op::ULt>},
    {OpSGreaterThan, "b:ii", swapped<Op::ILt>},
    {OpULessThanEqual, "b:ii", swapped<Op::UGe>},
    {OpSLessThanEqual, "b:ii", swapped<Op::IGe>},

    {OpFOrdEqual, "b:ff", Op::FEq},
    {OpFOrdNotEqual, "b:ff", less_or_greater},
    {OpFOrdLessThan, "b:ff", Op::FLt},
    {OpFOrdGreaterThanEqual, "b:ff", Op::FGe},
    {OpFOrdGreaterThan, "b:ff", swapped<Op::FLt>},
    {OpFOrdLessThanEqual, "b:ff", swapped<Op::FGe>},
    {OpFUnordEqual, "b:ff", [](const Scalars& in) { return !less_or_greater(in); }},
    {OpFUnordNotEqual, "b:ff", Op::FNe},
    {OpFUnordLessThan, "b:ff", [](const Scalars& in) { return !in.x.exactly(Op::FGe, in.y); }},
    {OpFUnordGreaterThanEqual, "b:ff", [](const Scalars& in) { return !in.x.exactly(Op::FLt, in.y); }},
    {OpFUnordGreaterThan, "b:ff", [](const Scalars& in) { return !in.y.exactly(Op::FGe, in.x); }},
    {OpFUnordLessThanEqual, "b:ff", [](const Scalars& in) { return !in.y.exactly(Op::FLt, in.x); }},

    {OpShiftRightLogical, "i:iw", Op::UShr},
    {OpShiftRightArithmetic, "i:iw", Op::IShr},
    {OpShiftLeftLogical, "i:iw", Op::Shl},
    {OpBitwiseOr, "i:ii", Op::Or},
    {OpBitwiseXor, "i:ii", Op::Xor},
    {OpBitwiseAnd, "i:ii", Op::And},
    {OpNot, "i:i", Op::Not},
    {OpBitFieldInsert, "i:WWww", insert_field},
    {OpBitFieldSExtract, "i:Www",
     [](const Scalars& in) { return unless_whole_word(in.z, in.x(Op::IBitField, in.y, in.z), in.x); }},
    {OpBitFieldUExtract, "i:Www",
     [](const Scalars& in) { return unless_whole_word(in.z, in.x(Op::UBitField, in.y, in.z), in.x); }},
    {OpBitReverse, "i:W", Op::BitReverse},
    {OpBitCount, "I:W", count_bits},
};
constexpr auto kCoreRowOf = index_by_opcode<static_cast<size_t>(OpBitCount) + 1>(kCoreRows);

void translate_core(Context& context, Instruction inst) {
  translate_componentwise(context, inst, 3, *kCoreRowOf[static_cast<size_t>(inst.op())]);
}

void translate_float_conversion(Context& context, Instruction inst) {
  static constexpr Componentwise kTruncation{OpFConvert, "F:f", convert_toward_zero};
  static constexpr Componentwise kNearest{OpFConvert, "F:f", convert_to_nearest};
  const uint32_t rounding = context.module.decorations(inst[2]).rounding;
  if (rounding == kAbsent) return translate_core(context, inst);
  const bool truncates = rounding == static_cast<uint32_t>(spv::FPRoundingMode::RTZ);
  translate_componentwise(context, inst, 3, truncates ? kTruncation : kNearest);
}

/// An integer operand of another size, as words.
[[gnu::noinline]] Operand as_words(Context& context, Operand integers, Op op) {
  ir::Builder& builder = *context.builder;
  const uint32_t first = context.top();
  for (uint32_t n = 0; n < integers.size(); ++n) {
    Value integer = integers[n];
    if (op == Op::FLdexp && integers.type->scalar == ir::k64) {
      const Value at_least = builder.alu(Op::IMax, integer, builder.constant(ir::k64, int64_t{INT32_MIN}));
      integer = builder.alu(Op::IMin, at_least, builder.constant(ir::k64, INT32_MAX));
    }
    context.push(context.resize(integer, ir::k32, true));
  }
  return {integers.type, integers.scalars, first};
}

/// With the number of operands known, the loops over them unroll.
template <uint32_t kArity>
void translate_with_arity(Context& context, Instruction inst, uint32_t first_word, const Componentwise& row) {
  const Type& result = context.result_type(inst);
  require(row.result.admits(result), "the result has the wrong type");
  ir::Type common = row.result.has_common_size ? result.scalar : ir::kVoid;
  std::array<uint32_t, kArity> places;  // In Context::scalars, of the next component.
  std::array<uint32_t, kArity> steps;
#pragma GCC unroll 4
  for (uint32_t k = 0; k < kArity; ++k) {
    const Componentwise::Wanted wanted = row.operands[k];
    const Operand operand = context.operand(inst[first_word + k]);
    const Type& type = *operand.type;
    if (common == ir::kVoid) common = type.scalar;
    const bool has_size = wanted.takes_any_size || type.scalar == (wanted.has_common_size ? common : ir::k32);
    require(wanted.admits(type) && has_size && (type.scalars == result.scalars || type.scalars == 1),
            "an operand has the wrong type");
    const bool needs_resizing = wanted.takes_any_size && type.is_integer() && type.scalar != ir::k32;
    places[k] = needs_resizing ? as_words(context, operand, row.op).first : operand.first;
    steps[k] = type.scalars == 1 ? 0 : 1;
  }
  ir::Builder* builder = context.builder;
  const uint32_t first = context.scalars.extend(result.scalars);
  for (uint32_t place = first; place < first + result.scalars; ++place) {
    std::array<Value, 4> in{};
#pragma GCC unroll 4
    for (uint32_t k = 0; k < kArity; ++k) in[k] = context.scalars[std::exchange(places[k], places[k] + steps[k])];
    context.scalars[place] =
        row.op != Op::Nop
            ? builder->alu(row.op, in[0], in[1], in[2])
            : row.formula({{builder, in[0]}, {builder, in[1]}, {builder, in[2]}, {builder, in[3]}, result.scalar})
                  .value;
  }
  context.define_checked(inst, result, first);
}

void translate_extended_integers(Context& context, Instruction inst) {
  const Operand a = context.numbers(inst[3]);
  const Operand b = context.operand(inst[4], *a.type);
  define_pairs(context, inst, a.size(), [&](uint32_t n) -> std::array<Number, 2> {
    const Number x{context.builder, a[n]};
    const Number y{context.builder, b[n]};
    if (inst.op() == OpUMulExtended) return {x(Op::IMul, y), x(Op::UMulHigh, y)};
    if (inst.op() == OpSMulExtended) return {x(Op::IMul, y), x(Op::IMulHigh, y)};
    const Number low = x(inst.op() == OpIAddCarry ? Op::IAdd : Op::ISub, y);
    const Number wrapped = (inst.op() == OpIAddCarry ? low : x)(Op::ULt, y);
    const Number one = x.integer(1);
    return {low, choose(wrapped, one, x.integer(0))};
  });
}

void translate_any_or_all(Context& context, Instruction inst) {
  const Operand vector = context.operand(inst[3]);
  require(vector.type->is_bool(), "the operand must be a vector of booleans");
  Value result = vector[0];
  for (uint32_t n = 1; n < vector.size(); ++n) {
    result = context.builder->alu(inst.op() == OpAny ? Op::Or : Op::And, result, vector[n]);
  }
  context.define_scalar(inst, result);
}

/// DPdx, DPdy and Fwidth follow each other three times: unspecified, fine and coarse.
void translate_derivative(Context& context, Instruction inst) {
  require(context.quads != Quads::None, "only a fragment shader, or one with derivative groups, has derivatives");
  const uint32_t position = static_cast<uint32_t>(inst.op()) - static_cast<uint32_t>(OpDPdx);
  context.result_type(inst);
  const Floats x = floats(context, inst[3]);
  define_each(context, inst, x.rows, [&](uint32_t n) {
    const auto along = [&](Op op) -> Number {
      return {x.builder, x.builder->emit(op, x[n].type(), {x[n].value}, ir::field::kFine(position / 3 == 1))};
    };
    if (position % 3 != 2) return along(position % 3 == 0 ? Op::Ddx : Op::Ddy);
    const Number across = magnitude(along(Op::Ddx));
    return across + magnitude(along(Op::Ddy));
  });
}

// Not constexpr, which Clang 14 refuses for an array filled in with Handling's default for `last`.
const auto kArithmeticHandlers = [] {
  std::array<Handling, 3 + std::size(kCoreRows)> handlers{{{OpIAddCarry, translate_extended_integers, OpSMulExtended},
                                                           {OpAny, translate_any_or_all, OpAll},
                                                           {OpDPdx, translate_derivative, OpFwidthCoarse}}};
  size_t next = 3;
  for (const Componentwise& row : kCoreRows) {
    const auto op = static_cast<spv::Op>(row.opcode);
    handlers[next++] = {op, op == OpFConvert ? translate_float_conversion : translate_core};
  }
  return handlers;
}();

}  // namespace

Number operator/(Number a, Number b) {
  // The product with a rounded reciprocal would miss quotients such as 41 / 41.
  if (a.is_constant() && b.is_constant()) return a.real(a.as_real() / b.as_real());
  return a.type() == ir::k64 ? a(Op::FDiv, b) : a * b(Op::FRcp);
}

Number with_sign_of(Number magnitude, Number sign) {
  const Number rest = sign.integer(sign.type().mask() >> 1);
  if (sign.type() == ir::k32) return rest(Op::BitSelect, magnitude, sign);
  const Number kept = magnitude(Op::And, rest);
  return kept(Op::Or, sign(Op::And, !rest));
}

Number is_infinite(Number x) {
  const Number infinity = x.real(std::numeric_limits<double>::infinity());
  return magnitude(x).exactly(Op::FEq, infinity);
}

void translate_componentwise(Context& context, Instruction inst, uint32_t first_word, const Componentwise& row) {
  switch (row.arity) {
    case 1: return translate_with_arity<1>(context, inst, first_word, row);
    case 2: return translate_with_arity<2>(context, inst, first_word, row);
    case 3: return translate_with_arity<3>(context, inst, first_word, row);
    default: return translate_with_arity<4>(context, inst, first_word, row);
  }
}

std::span<const Handling> arithmetic_handlers() { return kArithmeticHandlers; }

}  // namespace kiln::spirv_in
