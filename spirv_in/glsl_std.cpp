// The extended instruction set GLSL.std.450, and those of its instructions that work on each component alone.
#include <spirv/unified1/GLSL.std.450.h>

#include <numbers>

#include "spirv_in/handlers.h"
#include "spirv_in/number.h"

namespace kiln::spirv_in {
namespace {

Number mix(const Scalars& in) {
  // Each form gives x at 0 and y at 1 exactly.
  if (in.x.builder->float_flags != 0 || in.z.is_constant()) {
    const Number first = in.x * (1.0 - in.z);
    return first + in.y * in.z;
  }
  if (in.x.is_constant() && in.y.is_constant()) {
    const Number distance = in.y - in.x;
    if ((distance + in.x).value == in.y.value) return distance * in.z + in.x;
  }
  // The components of a vector share the difference.
  if (in.y.is_constant() && in.y.as_real() == 1) return in.x * (1.0 - in.z) + in.z;
  const Number first = in.x - in.x * in.z;
  return first + in.y * in.z;
}

Number step_function(const Scalars& in) {
  const Number zero = in.x.real(0);
  const Number one = in.x.real(1);
  return choose(in.y(Op::FGe, in.x), one, zero);
}

Number smooth_step(const Scalars& in) {
  const Number progress = in.z - in.x;
  const Number t = (progress / (in.y - in.x))(Op::FSat);
  const Number square = t * t;
  return square * (t * -2.0 + 3.0);
}

Number tangent_function(const Scalars& in) {
  const Number numerator = sine(in.x);
  return numerator / cosine(in.x);
}

/// The power overflows a little before the result would. The Khronos CTS demands that infinity, so it is not avoided.
template <int kSign>
Number hyperbolic(Number x) {
  const Number exponent = x * std::numbers::log2e;
  const Number rising = exponent(Op::FExp2);
  const Number falling = exponent(Op::FNeg)(Op::FExp2);
  return (kSign > 0 ? rising + falling : rising - falling) * 0.5;
}

/// log(x + sqrt(x² + addend)). Long before the square overflows, that has become log(x) + log(2).
Number area_function(Number x, double addend) {
  const Number is_small = x < (x.type() == ir::k16 ? 128.0 : 4096.0);
  const Number sum = choose(is_small, x + (x * x + addend)(Op::FSqrt), x);
  const Number doubling = choose(is_small, x.real(0), x.real(std::numbers::ln2));
  return logarithm(sum) + doubling;
}

Number area_tangent(const Scalars& in) {
  const Number numerator = in.x + 1.0;
  return (numerator / (1.0 - in.x))(Op::FLog2) * (std::numbers::ln2 / 2);
}

/// Halves have too few digits for the polynomials, and too little range for the powers.
template <Number (*kFunction)(Number)>
Number in_single_precision(const Scalars& in) {
  return kFunction(in.x.as_float(ir::k32)).as_float(in.result);
}

Number two_argument_arc_tangent(const Scalars& in) {
  const Number y = in.x.as_float(ir::k32);
  return arc_tangent_of_ratio(y, in.y.as_float(ir::k32)).as_float(in.result);
}

Number integer_sign(const Scalars& in) {
  const Number at_most_one = in.x(Op::IMin, in.x.integer(1));
  return at_most_one(Op::IMax, in.x.integer(~uint64_t{0}));
}

template <Op kMax, Op kMin>
Number clamped(const Scalars& in) {
  return in.x(kMax, in.y)(kMin, in.z);
}

constexpr Componentwise kGlslRows[] = {
    {GLSLstd450Round, "f:f", Op::FRoundEven},
    {GLSLstd450RoundEven, "f:f", Op::FRoundEven},
    {GLSLstd450Trunc, "f:f", Op::FTrunc},
    {GLSLstd450FAbs, "f:f", Op::FAbs},
    {GLSLstd450SAbs, "i:i", Op::IAbs},
    {GLSLstd450FSign, "f:f", Op::FSign},
    {GLSLstd450SSign, "i:i", integer_sign},
    {GLSLstd450Floor, "f:f", Op::FFloor},
    {GLSLstd450Ceil, "f:f", Op::FCeil},
    {GLSLstd450Fract, "f:f", Op::FFract},
    {GLSLstd450Radians, "f:f", [](const Scalars& in) { return in.x * (std::numbers::pi / 180); }},
    {GLSLstd450Degrees, "f:f", [](const Scalars& in) { return in.x * (180 / std::numbers::pi); }},
    {GLSLstd450Sin, "f:f", [](const Scalars& in) { return sine(in.x); }},
    {GLSLstd450Cos, "f:f", [](const Scalars& in) { return cosine(in.x); }},
    {GLSLstd450Tan, "f:f", tangent_function},
    {GLSLstd450Asin, "f:f", in_single_precision<arc_sine>},
    {GLSLstd450Acos, "f:f", in_single_precision<arc_cosine>},
    {GLSLstd450Atan, "f:f", in_single_precision<arc_tangent>},
    {GLSLstd450Atan2, "f:ff", two_argument_arc_tangent},
    {GLSLstd450Sinh, "f:f", in_single_precision<hyperbolic<-1>>},
    {GLSLstd450Cosh, "f:f", in_single_precision<hyperbolic<1>>},
    {GLSLstd450Tanh, "f:f", in_single_precision<hyperbolic_tangent>},
    {GLSLstd450Asinh, "f:f", [](const Scalars& in) { return with_sign_of(area_function(magnitude(in.x), 1), in.x); }},
    {GLSLstd450Acosh, "f:f", [](const Scalars& in) { return area_function(in.x, -1); }},
    {GLSLstd450Atanh, "f:f", area_tangent},
    {GLSLstd450Pow, "f:ff", [](const Scalars& in) { return (in.x(Op::FLog2) * in.y)(Op::FExp2); }},
    {GLSLstd450Exp, "f:f", [](const Scalars& in) { return exponential(in.x); }},
    {GLSLstd450Log, "f:f", [](const Scalars& in) { return logarithm(in.x); }},
    {GLSLstd450Exp2, "f:f", Op::FExp2},
    {GLSLstd450Log2, "f:f", Op::FLog2},
    {GLSLstd450Sqrt, "f:f", Op::FSqrt},
    {GLSLstd450InverseSqrt, "f:f", Op::FRsq},
    {GLSLstd450FMin, "f:ff", Op::FMin},
    {GLSLstd450UMin, "i:ii", Op::UMin},
    {GLSLstd450SMin, "i:ii", Op::IMin},
    {GLSLstd450NMin, "f:ff", [](const Scalars& in) { return in.x.exactly(Op::FMin, in.y); }},
    {GLSLstd450FMax, "f:ff", Op::FMax},
    {GLSLstd450UMax, "i:ii", Op::UMax},
    {GLSLstd450SMax, "i:ii", Op::IMax},
    {GLSLstd450NMax, "f:ff", [](const Scalars& in) { return in.x.exactly(Op::FMax, in.y); }},
    {GLSLstd450FClamp, "f:fff", clamped<Op::FMax, Op::FMin>},
    {GLSLstd450UClamp, "i:iii", clamped<Op::UMax, Op::UMin>},
    {GLSLstd450SClamp, "i:iii", clamped<Op::IMax, Op::IMin>},
    {GLSLstd450NClamp, "f:fff", [](const Scalars& in) { return in.x.exactly(Op::FMax, in.y).exactly(Op::FMin, in.z); }},
    {GLSLstd450FMix, "f:fff", mix},
    {GLSLstd450Step, "f:ff", step_function},
    {GLSLstd450SmoothStep, "f:fff", smooth_step},
    {GLSLstd450Fma, "f:fff", Op::FFma},
    {GLSLstd450Ldexp, "f:fw", Op::FLdexp},
    {GLSLstd450FindILsb, "i:W", Op::FindLsb},
    {GLSLstd450FindSMsb, "i:W", Op::IFindMsb},
    {GLSLstd450FindUMsb, "i:W", Op::UFindMsb},
};
constexpr auto kGlslRowOf = index_by_opcode<GLSLstd450Count>(kGlslRows);

}  // namespace

void translate_extended(Context& context, Instruction inst) {
  const Id& set = context.module[inst[3]];
  if (set.kind == IdKind::IgnoredSet) return;
  if (set.kind == IdKind::AmdSet) return translate_amd_instruction(context, inst, set.index);
  if (set.kind == IdKind::RefusedSet)
    unsupported("the instruction set " + Instruction(context.module.words, set.index).text(2));
  context.module.expect(inst[3], IdKind::GlslSet, "an instruction set");
  const uint32_t number = inst[4];
  if (number < GLSLstd450Count) {
    if (const Componentwise* row = kGlslRowOf[number]) return translate_componentwise(context, inst, 5, *row);
    if (const Handler handler = glsl_vector_handler(number)) return handler(context, inst);
  }
  unsupported("instruction " + std::to_string(number) + " of GLSL.std.450");
}

}  // namespace kiln::spirv_in
