#include "spirv_in/float_controls.h"

#include <algorithm>

#include "ir/denormals.h"

namespace kiln::spirv_in {
namespace {

struct FloatModeRow {
  spv::ExecutionMode mode;
  uint8_t ir::FloatMode::*sizes;
  bool is_exact;  // The rules that may change a result assume nearest rounding, and spare no denormal.
};

constexpr FloatModeRow kFloatModes[] = {
    {spv::ExecutionMode::DenormPreserve, &ir::FloatMode::keeps_denormals, true},
    {spv::ExecutionMode::DenormFlushToZero, &ir::FloatMode::flushes_denormals, false},
    {spv::ExecutionMode::RoundingModeRTE, &ir::FloatMode::rounds_to_even, false},
    {spv::ExecutionMode::RoundingModeRTZ, &ir::FloatMode::rounds_to_zero, true},
};

void make_all_exact(Context& context) {
  context.all_exact = true;
  context.builder->float_flags = ir::flag::kExact;
}

Number converted_exactly(Number x, ir::Type type) {
  return {x.builder, x.builder->emit(Op::FToF, type, {x.value}, 0, ir::flag::kExact)};
}

}  // namespace

bool sets_float_mode(spv::ExecutionMode mode) {
  return std::ranges::count(kFloatModes, mode, &FloatModeRow::mode) != 0;
}

void read_float_mode(Context& context, Instruction inst) {
  const FloatModeRow& row = *std::ranges::find(kFloatModes, inst.get<spv::ExecutionMode>(2), &FloatModeRow::mode);
  const uint32_t bits = inst[3];
  require(bits == 16 || bits == 32 || bits == 64, "a float has 16, 32 or 64 bits");
  ir::FloatMode& mode = context.builder->function().float_mode;
  mode.*row.sizes |= bits;
  require((mode.keeps_denormals & mode.flushes_denormals) == 0 && (mode.rounds_to_even & mode.rounds_to_zero) == 0,
          "the execution mode contradicts another for the same size");
  if (row.is_exact) make_all_exact(context);
}

bool allows_all_rewrites(uint32_t flags) {
  using enum spv::FPFastMathModeMask;
  constexpr uint32_t kAllowContractReassocAndTransform = 0x70000;
  constexpr uint32_t kAll =
      static_cast<uint32_t>(NotNaN | NotInf | NSZ | AllowRecip) | kAllowContractReassocAndTransform;
  return (flags & kAll) == kAll;
}

/// Once one type has a default, the others have no flags at all.
void read_fast_math_mode(Context& context, Instruction inst) {
  make_all_exact(context);
  if (inst.get<spv::ExecutionMode>(2) != newer::FPFastMathDefault) return;
  const Type& type = context.type(inst[3]);
  require(type.kind == TypeKind::Scalar && type.is_float(), "the type must be a scalar float");
  const ir::FloatMode mode = context.builder->function().float_mode;
  if (allows_all_rewrites(static_cast<uint32_t>(context.constant(inst[4]))))
    context.fast_sizes |= type.scalar.bits & ~(mode.keeps_denormals | mode.rounds_to_zero);
}

/// Arithmetic flushes by itself. These may also only pick an operand, or change its sign.
void flush_results(Context& context, Instruction inst, uint32_t first) {
  if (inst.op() != spv::Op::OpFNegate && inst.op() != spv::Op::OpFConvert && inst.op() != spv::Op::OpExtInst) return;
  for (uint32_t n = first; n < context.top(); ++n) {
    const Number x{context.builder, context.scalars[n]};
    if (!ir::is_flushed(context.builder->function(), x.value)) context.scalars[n] = (x * 1.0).value;
  }
}

/// Where rounding to nearest has gone away from zero, the float before is the one wanted.
Number convert_toward_zero(const Scalars& in) {
  const Number rounded = in.x.convert(Op::FToF, in.result);
  if (in.result.bits >= in.x.type().bits) return rounded;
  const Number back = converted_exactly(rounded, in.x.type());
  const Number before = rounded(Op::ISub, rounded.integer(1));
  return choose(magnitude(in.x).exactly(Op::FLt, magnitude(back)), before, rounded);
}

/// In a shader that rounds toward zero, the float after is wanted from half way on. The wider type holds that point.
Number convert_to_nearest(const Scalars& in) {
  const Number rounded = in.x.convert(Op::FToF, in.result);
  const ir::FloatMode mode = in.x.builder->function().float_mode;
  // A target may have one mode for 16 and 64 bits.
  const bool truncates = mode.truncates(in.result.bits == 16 ? 16 | 64 : in.result.bits);
  if (in.result.bits >= in.x.type().bits || !truncates) return rounded;
  const Number toward_zero = convert_toward_zero(in);
  const Number after = toward_zero(Op::IAdd, toward_zero.integer(1));
  const Number low = magnitude(converted_exactly(toward_zero, in.x.type()));
  const Number first_overflow = in.x.real(in.result.bits == 16 ? 0x1p16 : 0x1p128);
  const Number high = magnitude(converted_exactly(after, in.x.type())).exactly(Op::FMin, first_overflow);
  const Number middle = low.exactly(Op::FAdd, high).exactly(Op::FMul, in.x.real(0.5));
  const Number size = magnitude(in.x);
  const Number is_odd = toward_zero(Op::And, after.integer(1))(Op::INe, after.integer(0));
  const Number breaks_tie = middle.exactly(Op::FEq, size)(Op::And, is_odd);
  return choose(middle.exactly(Op::FLt, size)(Op::Or, breaks_tie), after, toward_zero);
}

}  // namespace kiln::spirv_in
