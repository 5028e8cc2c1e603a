// The instructions of GLSL.std.450 that do not work on each component alone. Operands start at word 5.
#include <spirv/unified1/GLSL.std.450.h>

#include "spirv_in/handlers.h"
#include "spirv_in/number.h"

namespace kiln::spirv_in {
namespace {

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

std::array<Number, 2> fraction_and_whole(Number x, const Type& /*second*/) {
  const Number whole = x(Op::FTrunc);
  const Number infinite = is_infinite(x);
  const Number fraction = x - whole;
  return {with_sign_of(choose(infinite, x.real(0), fraction), x), whole};
}

/// SPV_AMD_gpu_shader_int16 lets the exponent have 16 bits.
std::array<Number, 2> mantissa_and_exponent(Number x, const Type& second) {
  require(second.is_basic() && second.is_integer(), "the exponent must be an integer");
  return {x(Op::FMantissa), x(Op::FExponent).convert(Op::IToI, second.scalar)};
}

template <auto kSplit>
void split_into_structure(Context& context, Instruction inst) {
  const Floats x = vector_operand(context, inst);
  define_pairs(context, inst, x.rows,
               [&](uint32_t n) { return kSplit(x[n], context.types.part(context.type(inst[1]), 1)); });
}

template <auto kSplit>
void split_through_pointer(Context& context, Instruction inst) {
  const Floats x = vector_operand(context, inst);
  const Pointer pointer = context.pointer(inst[6]);
  const Type& type = context.types[pointer.type];
  std::array<std::array<Number, 2>, 4> pairs;
  for (uint32_t n = 0; n < x.rows; ++n) pairs[n] = kSplit(x[n], type);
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

Handler glsl_vector_handler(uint32_t number) { return kGlslHandlerOf[number]; }

}  // namespace kiln::spirv_in
