// The extended instruction set GLSL.std.450. Operands start at word 5.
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

template <int kSign>
Number hyperbolic(const Scalars& in) {
  const Number rising = exponential(in.x);
  const Number falling = exponential(-in.x);
  return (kSign > 0 ? rising + falling : rising - falling) * 0.5;
}

/// log(x + sqrt(x² + addend))
Number area_function(Number x, double addend) { return logarithm(x + (x * x + addend)(Op::FSqrt)); }

Number area_tangent(const Scalars& in) {
  const Number numerator = in.x + 1.0;
  return (numerator / (1.0 - in.x))(Op::FLog2) * (std::numbers::ln2 / 2);
}

/// Halves have too few digits for the polynomials, and too little range for tanh's power.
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
    {GLSLstd450Sinh, "f:f", hyperbolic<-1>},
    {GLSLstd450Cosh, "f:f", hyperbolic<1>},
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

// ---- Geometry ----

Floats vector_operand(Context& context, Instruction inst) {
  context.result_type(inst);
  const Floats x = floats(context, inst[5]);
  require(x.columns == 1, "an operand must be a scalar or a vector");
  return x;
}

template <typename Component>
Number length_of(uint32_t count, Component component) {
  if (count == 1) return magnitude(component(0));
  return sum_of(count, [&](uint32_t n) {
    const Number x = component(n);
    return x * x;
  })(Op::FSqrt);
}

void translate_length(Context& context, Instruction inst) {
  const Floats x = vector_operand(context, inst);
  context.define_scalar(inst, length_of(x.rows, [&](uint32_t n) { return x[n]; }).value);
}

void translate_distance(Context& context, Instruction inst) {
  const Floats x = vector_operand(context, inst);
  const Floats y = floats_like(context, inst[6], x);
  context.define_scalar(inst, length_of(x.rows, [&](uint32_t n) { return x[n] - y[n]; }).value);
}

void translate_normalize(Context& context, Instruction inst) {
  const Floats x = vector_operand(context, inst);
  if (x.rows == 1) return context.define_scalar(inst, x[0](Op::FSign).value);
  const Number scale = dot(x, x)(Op::FRsq);
  define_each(context, inst, x.rows, [&](uint32_t n) { return x[n] * scale; });
}

void translate_cross(Context& context, Instruction inst) {
  const Floats x = vector_operand(context, inst);
  const Floats y = floats_like(context, inst[6], x);
  require(x.rows == 3, "the operands must have three components");
  define_each(context, inst, 3, [&](uint32_t n) {
    const Number forward = x[(n + 1) % 3] * y[(n + 2) % 3];
    return forward - x[(n + 2) % 3] * y[(n + 1) % 3];
  });
}

void translate_face_forward(Context& context, Instruction inst) {
  const Floats normal = vector_operand(context, inst);
  const Floats incident = floats_like(context, inst[6], normal);
  const Number faces = dot(floats_like(context, inst[7], normal), incident) < 0.0;
  define_each(context, inst, normal.rows, [&](uint32_t n) { return choose(faces, normal[n], -normal[n]); });
}

void translate_reflect(Context& context, Instruction inst) {
  const Floats incident = vector_operand(context, inst);
  const Floats normal = floats_like(context, inst[6], incident);
  const Number scale = dot(normal, incident) * -2.0;
  define_each(context, inst, normal.rows, [&](uint32_t n) { return incident[n] + normal[n] * scale; });
}

void translate_refract(Context& context, Instruction inst) {
  const Floats incident = vector_operand(context, inst);
  const Floats normal = floats_like(context, inst[6], incident);
  const Number eta = floats(context, inst[7])[0].as_float(normal[0].type());
  const Number cosine_in = dot(normal, incident);
  const Number eta_squared = eta * eta;
  const Number k = 1.0 - eta_squared * (1.0 - cosine_in * cosine_in);
  const Number cosine_out = k(Op::FSqrt);
  const Number scale = eta * cosine_in + cosine_out;
  const Number reflects = k < 0.0;
  const Number zero = k.real(0);
  define_each(context, inst, normal.rows, [&](uint32_t n) {
    const Number straight = eta * incident[n];
    return choose(reflects, zero, straight - scale * normal[n]);
  });
}

// ---- Two results ----

std::array<Number, 2> fraction_and_whole(Number x) {
  const Number whole = x(Op::FTrunc);
  const Number infinite = is_infinite(x);
  const Number fraction = x - whole;
  return {with_sign_of(choose(infinite, x.real(0), fraction), x), whole};
}

std::array<Number, 2> mantissa_and_exponent(Number x) { return {x(Op::FMantissa), x(Op::FExponent)}; }

template <auto kSplit>
void split_into_structure(Context& context, Instruction inst) {
  const Floats x = vector_operand(context, inst);
  define_pairs(context, inst, x.rows, [&](uint32_t n) { return kSplit(x[n]); });
}

template <auto kSplit>
void split_through_pointer(Context& context, Instruction inst) {
  const Floats x = vector_operand(context, inst);
  const Pointer pointer = context.pointer(inst[6]);
  const Type& type = context.types[pointer.type];
  std::array<std::array<Number, 2>, 4> pairs;
  for (uint32_t n = 0; n < x.rows; ++n) pairs[n] = kSplit(x[n]);
  require(type.is_basic() && type.scalars == x.rows && type.scalar == pairs[0][1].type(),
          "the pointer has the wrong type");
  const uint32_t first = context.top();
  for (uint32_t n = 0; n < x.rows; ++n) context.push(pairs[n][1].value);
  store(context, pointer, {&type, &context.scalars, first});
  define_each(context, inst, x.rows, [&](uint32_t n) { return pairs[n][0]; });
}

// ---- Packing ----

enum class Encoding : uint8_t { Snorm, Unorm, Half };

double largest_code(Encoding encoding, uint32_t bits) {
  return (1U << (encoding == Encoding::Snorm ? bits - 1 : bits)) - 1;
}

Number encode_field(Number x, Encoding encoding, uint32_t bits) {
  if (encoding == Encoding::Half) return x(Op::PackHalf);
  const double scale = largest_code(encoding, bits);
  if (encoding == Encoding::Unorm) return (x(Op::FSat) * scale)(Op::FRoundEven).convert(Op::FToU, ir::k32);
  const Number from_minus_one = x(Op::FMax, x.real(-1));
  const Number code = (from_minus_one(Op::FMin, x.real(1)) * scale)(Op::FRoundEven).convert(Op::FToI, ir::k32);
  return code(Op::And, x.word((1U << bits) - 1));
}

Number decode_field(Number word, Encoding encoding, uint32_t offset, uint32_t bits) {
  const Number start = word.word(offset);
  if (encoding == Encoding::Half) return word(Op::UShr, start)(Op::UnpackHalf);
  const bool is_signed = encoding == Encoding::Snorm;
  const Number code = word(is_signed ? Op::IBitField : Op::UBitField, start, word.word(bits));
  const Number x = code.convert(is_signed ? Op::IToF : Op::UToF, ir::k32) * (1 / largest_code(encoding, bits));
  return is_signed ? x(Op::FMax, x.real(-1)) : x;
}

template <Encoding kEncoding, uint32_t kCount>
void translate_pack(Context& context, Instruction inst) {
  const Floats x = vector_operand(context, inst);
  require(x.rows == kCount && x[0].type() == ir::k32, "the operand has the wrong type");
  Number word = encode_field(x[0], kEncoding, 32 / kCount);
  for (uint32_t n = 1; n < kCount; ++n) {
    const Number field = encode_field(x[n], kEncoding, 32 / kCount);
    word = word(Op::Or, field(Op::Shl, word.word(n * 32 / kCount)));
  }
  context.define_scalar(inst, word.value);
}

template <Encoding kEncoding, uint32_t kCount>
void translate_unpack(Context& context, Instruction inst) {
  context.result_type(inst);
  const Number word{context.builder, context.word(inst[5])};
  define_each(context, inst, kCount,
              [&](uint32_t n) { return decode_field(word, kEncoding, n * 32 / kCount, 32 / kCount); });
}

void translate_repack_double(Context& context, Instruction inst) { reinterpret(context, inst, inst[5]); }

// ---- Interpolation ----

void translate_interpolate(Context& context, Instruction inst) {
  const Pointer pointer = context.pointer(inst[5]);
  require(
      context.input.stage == Stage::Fragment && pointer.space == Space::Input && context.types[pointer.type].is_basic(),
      "the operand must point to an input of a fragment shader");
  Interpolant at{.op = Op::Barycentric, .imm = ir::field::kSampling(ir::Sampling::Centroid)};
  if (inst[4] == GLSLstd450InterpolateAtSample) {
    at = {Op::BarycentricAtSample, {context.word(inst[6])}, 1};
    const ir::Inst& sample = context.builder->function()[at.args[0]];
    if (sample.op == Op::LoadBuiltin && sample.get<ir::Builtin>(ir::field::kBuiltin) == ir::Builtin::SampleId) {
      at = {.op = Op::Barycentric, .imm = ir::field::kSampling(ir::Sampling::Sample)};
    }
  } else if (inst[4] == GLSLstd450InterpolateAtOffset) {
    const Operand offset = context.words(inst[6], 2);
    at = {Op::BarycentricAtOffset, {offset[0], offset[1]}, 2};
  }
  const uint32_t first = context.top();
  load_input(context, pointer, at);
  context.define_checked(inst, first);
}

constexpr auto kGlslHandlerOf = [] {
  std::array<Handler, GLSLstd450Count> handlers{};
  handlers[GLSLstd450Determinant] = translate_determinant;
  handlers[GLSLstd450MatrixInverse] = translate_inverse;
  handlers[GLSLstd450Length] = translate_length;
  handlers[GLSLstd450Distance] = translate_distance;
  handlers[GLSLstd450Normalize] = translate_normalize;
  handlers[GLSLstd450Cross] = translate_cross;
  handlers[GLSLstd450FaceForward] = translate_face_forward;
  handlers[GLSLstd450Reflect] = translate_reflect;
  handlers[GLSLstd450Refract] = translate_refract;
  handlers[GLSLstd450Modf] = split_through_pointer<fraction_and_whole>;
  handlers[GLSLstd450ModfStruct] = split_into_structure<fraction_and_whole>;
  handlers[GLSLstd450Frexp] = split_through_pointer<mantissa_and_exponent>;
  handlers[GLSLstd450FrexpStruct] = split_into_structure<mantissa_and_exponent>;
  handlers[GLSLstd450PackSnorm4x8] = translate_pack<Encoding::Snorm, 4>;
  handlers[GLSLstd450PackUnorm4x8] = translate_pack<Encoding::Unorm, 4>;
  handlers[GLSLstd450PackSnorm2x16] = translate_pack<Encoding::Snorm, 2>;
  handlers[GLSLstd450PackUnorm2x16] = translate_pack<Encoding::Unorm, 2>;
  handlers[GLSLstd450PackHalf2x16] = translate_pack<Encoding::Half, 2>;
  handlers[GLSLstd450UnpackSnorm4x8] = translate_unpack<Encoding::Snorm, 4>;
  handlers[GLSLstd450UnpackUnorm4x8] = translate_unpack<Encoding::Unorm, 4>;
  handlers[GLSLstd450UnpackSnorm2x16] = translate_unpack<Encoding::Snorm, 2>;
  handlers[GLSLstd450UnpackUnorm2x16] = translate_unpack<Encoding::Unorm, 2>;
  handlers[GLSLstd450UnpackHalf2x16] = translate_unpack<Encoding::Half, 2>;
  handlers[GLSLstd450PackDouble2x32] = translate_repack_double;
  handlers[GLSLstd450UnpackDouble2x32] = translate_repack_double;
  handlers[GLSLstd450InterpolateAtCentroid] = translate_interpolate;
  handlers[GLSLstd450InterpolateAtSample] = translate_interpolate;
  handlers[GLSLstd450InterpolateAtOffset] = translate_interpolate;
  return handlers;
}();

}  // namespace

void translate_extended(Context& context, Instruction inst) {
  if (context.module[inst[3]].kind == IdKind::IgnoredSet) return;
  context.module.expect(inst[3], IdKind::GlslSet, "an instruction set");
  const uint32_t number = inst[4];
  if (number < GLSLstd450Count) {
    if (const Componentwise* row = kGlslRowOf[number]) return translate_componentwise(context, inst, 5, *row);
    if (const Handler handler = kGlslHandlerOf[number]) return handler(context, inst);
  }
  unsupported("instruction " + std::to_string(number) + " of GLSL.std.450");
}

}  // namespace kiln::spirv_in
