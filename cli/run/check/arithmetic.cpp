// Instructions that compute. Each scalar of a result takes a shadow from the scalars that it depends on.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "cli/run/check/context.h"

namespace kiln::cli::run::check {
namespace {

bool is_among(uint32_t number, std::initializer_list<GLSLstd450> list) {
  return std::ranges::count(list, static_cast<GLSLstd450>(number)) != 0;
}

/// The operands that are numbers or made of them.
std::vector<Id> value_operands(Context& context, const Instruction& inst) {
  std::vector<Id> operands = inst.ids();
  std::erase_if(operands, [&](Id id) { return !context.types.of(id).is_followed(); });
  // The bits that are replaced may be the only unset ones, and single bits are not followed.
  if (inst.op == spv::Op::OpBitFieldInsert) operands.erase(operands.begin());
  return operands;
}

bool uses_image(Context& context, const Instruction& inst) {
  return std::ranges::any_of(inst.ids(), [&](Id id) {
    const spv::Op type = context.types.of(id).op;
    return type == spv::Op::OpTypeImage || type == spv::Op::OpTypeSampledImage;
  });
}

/// Whether each scalar of the result depends on all of every operand.
bool mixes_components(Context& context, const Instruction& inst) {
  return uses_image(context, inst) || is_among(context.module.glsl_number(inst),
                                               {GLSLstd450Normalize, GLSLstd450Cross, GLSLstd450Reflect,
                                                GLSLstd450Refract, GLSLstd450FaceForward, GLSLstd450MatrixInverse});
}

/// An operand's shadow, spread or gathered to so many scalars. That is right for a scalar times a vector, for a dot
/// product and for a cast between components of different sizes.
Shadow fitted(Shadows& shadows, const Shadow& operand, size_t size) {
  Shadow shadow(size);
  for (size_t n = 0; n < size; ++n) {
    const size_t first = n * operand.size() / size;
    const size_t end = ((n + 1) * operand.size() + size - 1) / size;
    shadow[n] = shadows.merge(std::span(operand).subspan(first, end - first));
  }
  return shadow;
}

Shadow by_components(Context& context, const Instruction& inst) {
  const Type& type = context.types[inst.type];
  const bool mixes = mixes_components(context, inst);
  // Both members of a structure, such as a sum and its carry, depend on the operands alike.
  Shadow period(mixes ? 1 : type.is_struct() ? type.part(0).scalars : type.scalars, kClean);
  for (Id operand : value_operands(context, inst)) {
    const Shadow share = fitted(context.shadows, context.shadows.of(operand), period.size());
    for (size_t n = 0; n < period.size(); ++n) period[n] = context.shadows.merge(period[n], share[n]);
  }
  Shadow shadow(type.scalars);
  for (size_t n = 0; n < shadow.size(); ++n) shadow[n] = period[n % period.size()];
  return shadow;
}

/// A scalar of a product of matrices depends on a row of the left one and on a column of the right one.
Shadow by_rows_and_columns(Context& context, const Instruction& inst) {
  const Type& left_type = context.types.of(inst[0]);
  const uint32_t vector_rows = inst.op == spv::Op::OpOuterProduct ? left_type.scalars : 1;
  const uint32_t rows = left_type.is_matrix() ? left_type.part(0).scalars : vector_rows;
  const Shadow left = context.shadows.of(inst[0]);
  Shadow of_rows(rows, kClean);
  for (size_t n = 0; n < left.size(); ++n) of_rows[n % rows] = context.shadows.merge(of_rows[n % rows], left[n]);
  Shadow shadow;
  for (Id column : fitted(context.shadows, context.shadows.of(inst[1]), context.types[inst.type].scalars / rows)) {
    for (Id row : of_rows) shadow.push_back(context.shadows.merge(row, column));
  }
  return shadow;
}

/// In `false && x`, `true || x`, `0 & x` and `0 * x` on integers, x does not matter.
Shadow unless_absorbed(Context& context, const Instruction& inst) {
  using enum spv::Op;
  Writer& writer = context.writer;
  const std::array operands{context.shadows.of(inst[0]), context.shadows.of(inst[1])};
  const auto absorbs = [&](size_t side, uint32_t n) {
    const Type& type = context.types.of(inst[side]);
    Id holds = writer.part_of(inst[side], type, n);
    if (inst.op == OpLogicalAnd) holds = writer.test(OpLogicalNot, {holds});
    if (type.component->op == OpTypeInt) holds = writer.test(OpIEqual, {holds, writer.zero(type.component->id)});
    if (operands[side][n] == kClean) return holds;
    return writer.test(OpLogicalAnd, {holds, writer.test(OpIEqual, {operands[side][n], context.number(0)})});
  };
  Shadow shadow(operands[0].size(), kClean);
  for (uint32_t n = 0; n < shadow.size(); ++n) {
    for (size_t side : {0, 1}) {
      if (operands[side][n] == kClean) continue;
      const Id share = context.shadows.select(absorbs(1 - side, n), kClean, operands[side][n]);
      shadow[n] = context.shadows.merge(shadow[n], share);
    }
  }
  return shadow;
}

/// Kernels pad one side of an integer dot product with zeros, and leave the other unset.
Shadow by_integer_products(Context& context, const Instruction& inst) {
  Shadow terms = unless_absorbed(context, inst);
  const std::vector<Id> operands = inst.ids();
  if (operands.size() > 2) terms.push_back(context.shadows.of(operands[2])[0]);
  return {context.shadows.merge(terms)};
}

Shadow computed_shadow(Context& context, const Instruction& inst) {
  using enum spv::Op;
  switch (inst.op) {
    case OpMatrixTimesVector:
    case OpVectorTimesMatrix:
    case OpMatrixTimesMatrix:
    case OpOuterProduct: return by_rows_and_columns(context, inst);
    case OpLogicalAnd:
    case OpLogicalOr:
    case OpBitwiseAnd:
    case OpIMul: return unless_absorbed(context, inst);
    case OpSDot:
    case OpUDot:
    case OpSUDot:
    case OpSDotAccSat:
    case OpUDotAccSat:
    case OpSUDotAccSat: return by_integer_products(context, inst);
    default: return by_components(context, inst);
  }
}

/// Whether the result is a number that the source did not ask for, if an operand is a NaN.
bool hides_nans(Context& context, const Instruction& inst) {
  return inst.op == spv::Op::OpConvertFToS || inst.op == spv::Op::OpConvertFToU ||
         is_among(context.module.glsl_number(inst),
                  {GLSLstd450FMin, GLSLstd450FMax, GLSLstd450FClamp, GLSLstd450SmoothStep, GLSLstd450PackUnorm4x8,
                   GLSLstd450PackSnorm4x8, GLSLstd450PackUnorm2x16, GLSLstd450PackSnorm2x16});
}

/// Whether the source deals with NaNs here on purpose, or the result says nothing of them.
bool ends_nans(Context& context, const Instruction& inst) {
  return context.types[inst.type].component->op == spv::Op::OpTypeBool ||
         is_among(context.module.glsl_number(inst), {GLSLstd450NMin, GLSLstd450NMax, GLSLstd450NClamp, GLSLstd450Step});
}

/// Gives each scalar that is the first NaN on its way an origin, and each that has ceased to be one this place.
void trace_nans(Context& context, const Instruction& inst, Shadow& shadow) {
  Writer& writer = context.writer;
  const Type& type = context.types[inst.type];
  if (ends_nans(context, inst)) return shadow.assign(shadow.size(), kClean);
  // A NaN that is read from an image or made from bits is data, until something computes with it.
  const bool only_passes_on = inst.op == spv::Op::OpBitcast || uses_image(context, inst);
  if (only_passes_on || (!type.has_floats() && !hides_nans(context, inst))) return;

  const Id no = writer.zero(writer.bool_type());
  Id is_given_nan = no;
  for (Id operand : value_operands(context, inst)) {
    if (!context.types.of(operand).has_floats()) continue;
    writer.for_each_scalar(operand, context.types.of(operand), [&](Id scalar, const Type&) {
      is_given_nan = writer.test(spv::Op::OpLogicalOr, {is_given_nan, writer.test(spv::Op::OpIsNan, {scalar})});
    });
  }
  const auto number_for = [&](Origin::Kind kind) {
    return context.number(context.catalog.add(Origin{kind, context.place(inst)}).first);
  };
  const Id made = number_for(Origin::Kind::MadeNan);
  const Id origin = writer.select(is_given_nan, number_for(Origin::Kind::GivenNan), made);
  const Id place = context.number(context.catalog.number_of(context.place(inst)));
  auto next = shadow.begin();
  writer.for_each_scalar(inst.result, type, [&](Id scalar, const Type&) {
    const Id is_nan = type.has_floats() ? writer.test(spv::Op::OpIsNan, {scalar}) : no;
    *next = context.runtime.call("traceNan", {context.shadows.operand(*next), is_nan, origin, place});
    ++next;
  });
}

}  // namespace

void rewrite_computation(Context& context, const Instruction& inst) {
  const uint32_t glsl = context.module.glsl_number(inst);
  if (is_among(glsl, {GLSLstd450InterpolateAtCentroid, GLSLstd450InterpolateAtSample, GLSLstd450InterpolateAtOffset}))
    return context.shadows.set(inst.result, load_shadow(context, inst, inst[2]));

  Shadow shadow = computed_shadow(context, inst);
  if (context.traces_nans()) trace_nans(context, inst, shadow);
  if (hides_nans(context, inst)) {
    for (Id operand : value_operands(context, inst)) context.suspect_nan(operand, context.types.of(operand));
  }
  if (is_among(glsl, {GLSLstd450Modf, GLSLstd450Frexp})) store_shadow(context, inst, inst[3], 0, shadow);
  context.shadows.set(inst.result, std::move(shadow));
}

}  // namespace kiln::cli::run::check
