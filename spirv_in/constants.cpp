// Constants, specialization and undefined values.
#include <bit>

#include "ir/evaluate.h"
#include "spirv_in/handlers.h"
#include "spirv_in/names.h"

namespace kiln::spirv_in {
namespace {

uint64_t convert_specialization(const Specialization& given, const Type& type) {
  const std::string subject = "specialization constant " + std::to_string(given.id);
  if (given.kind == Specialization::Kind::Misfit)
    bad_input(subject + " has " + std::to_string(given.value) + " bytes, not 1, 2, 4 or 8");
  if (given.kind == Specialization::Kind::Real) {
    if (!type.is_float()) bad_input(subject + " is not a float, but its value has a fraction");
    return ir::float_to_bits(type.scalar, std::bit_cast<double>(given.value));
  }
  if (type.is_bool()) return given.value != 0 ? 1 : 0;
  if (given.kind == Specialization::Kind::Bits) return given.value;
  const auto integer = static_cast<int64_t>(given.value);
  if (type.is_float()) return ir::float_to_bits(type.scalar, static_cast<double>(integer));
  const bool fits = (integer < 0 ? ~given.value << 1 : given.value) <= type.scalar.mask();
  if (!fits) bad_input(subject + " cannot hold " + std::to_string(integer));
  return given.value;
}

uint64_t specialize(Context& context, uint32_t id, const Type& type, uint64_t bits) {
  const Decorations decorations = context.module.decorations(id);
  if (decorations.specialization_id == kAbsent) return bits;
  for (const Specialization& given : context.input.specializations) {
    if (given.id == decorations.specialization_id) bits = convert_specialization(given, type);
  }
  context.shader->specialization_constants.push_back({decorations.specialization_id, type.stored().bytes(),
                                                      context.module.name(decorations), type.is_bool(),
                                                      type.number_kind(), bits & type.scalar.mask()});
  return bits;
}

void scalar_constant(Context& context, Instruction inst) {
  using enum spv::Op;
  const Type& type = context.type(inst[1]);
  const bool is_number = inst.op() == OpConstant || inst.op() == OpSpecConstant;
  require(type.kind == TypeKind::Scalar && type.is_bool() != is_number, "the constant cannot have this type");
  uint64_t bits = inst.op() == OpConstantTrue || inst.op() == OpSpecConstantTrue ? 1 : 0;
  if (is_number) bits = inst[3] | (type.scalar.bits == 64 ? uint64_t{inst[4]} << 32 : 0);
  if (inst.op() >= OpSpecConstantTrue) bits = specialize(context, inst[2], type, bits);
  context.define_scalar(inst, context.builder->constant(type.scalar, bits));
}

/// The only value that can hold a run-time array is an undefined one, and that array has no elements.
void push_sized_parts(Context& context, const Type& type, Op op) {
  if (type.nodes < kHuge) {
    context.afford(type);
    return push_filler(context, type, op);
  }
  context.module.spend(type.length);
  for (uint32_t n = 0; n < type.length; ++n) push_sized_parts(context, context.types.part(type, n), op);
}

void null_or_undefined(Context& context, Instruction inst) {
  const Type& type = context.type(inst[1]);
  const uint32_t first = context.top();
  push_sized_parts(context, type, inst.op() == spv::Op::OpUndef ? Op::Undef : Op::Const);
  context.define(inst[2], type, first);
}

bool may_specialize(spv::Op op) {
  using enum spv::Op;
  return (op >= OpVectorShuffle && op <= OpCompositeInsert) || (op >= OpConvertFToU && op <= OpNot);
}

/// Translates the wrapped instruction as any other: the builder folds it.
void specialized_operation(Context& context, Instruction inst) {
  const auto op = inst.get<spv::Op>(3);
  if (!may_specialize(op)) unsupported("in OpSpecConstantOp, the instruction " + name_of(op));
  std::vector<uint32_t> words{((inst.size() - 1) << spv::WordCountShift) | inst[3], inst[1], inst[2]};
  for (uint32_t word : inst.from(4)) words.push_back(word);
  translate_instruction(context, Instruction(words, 0));
  context.module[inst[2]].derived = true;
}

constexpr Handling kConstantHandlers[] = {
    {spv::Op::OpConstantTrue, scalar_constant, spv::Op::OpConstant},
    {spv::Op::OpSpecConstantTrue, scalar_constant, spv::Op::OpSpecConstant},
    {spv::Op::OpConstantNull, null_or_undefined},
    {spv::Op::OpUndef, null_or_undefined},
    {spv::Op::OpSpecConstantOp, specialized_operation},
};

}  // namespace

void push_filler(Context& context, const Type& type, Op op) {
  if (type.kind == TypeKind::Array || type.kind == TypeKind::Struct) {
    for (uint32_t n = 0; n < type.length; ++n) push_filler(context, context.types.part(type, n), op);
    return;
  }
  if (type.is_variable_pointer()) return push_null_pointer(context);
  const Value filler =
      type.kind <= TypeKind::Matrix ? context.builder->emit(op, type.scalar) : context.builder->undef(ir::k32);
  for (uint32_t n = 0; n < type.scalars; ++n) context.push(filler);
}

std::span<const Handling> constant_handlers() { return kConstantHandlers; }

}  // namespace kiln::spirv_in
