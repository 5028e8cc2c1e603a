// Instructions that only rearrange scalars. Where the result is a run of an operand's, nothing is even copied.
#include "spirv_in/handlers.h"

namespace kiln::spirv_in {
namespace {

void construct(Context& context, Instruction inst) {
  const Type& type = context.type(inst[1]);
  require(type.kind >= TypeKind::Vector && type.kind <= TypeKind::Struct, "the result type must be a composite");
  require(type.kind == TypeKind::Vector || inst.size() == 3 + type.length, "the number of constituents is wrong");
  context.afford(type);
  // Taking an operand may push its escapes, so the result's place is set aside first.
  const uint32_t first = context.scalars.extend(type.scalars);
  uint32_t filled = 0;
  for (uint32_t n = 3; n < inst.size(); ++n) {
    const Operand part = type.kind == TypeKind::Vector ? context.operand(inst[n])
                                                       : context.operand(inst[n], context.types.part(type, n - 3));
    require(part.size() <= type.scalars - filled && (type.kind != TypeKind::Vector || part.type->scalar == type.scalar),
            "the constituents do not fit the result type");
    for (uint32_t k = 0; k < part.size(); ++k) context.scalars[first + filled++] = part[k];
  }
  require(filled == type.scalars, "the constituents do not fill the result type");
  context.define(inst[2], type, first);
}

void replicate(Context& context, Instruction inst) {
  const Type& type = context.type(inst[1]);
  require(type.kind >= TypeKind::Vector && type.kind <= TypeKind::Struct, "the result type must be a composite");
  context.afford(type);
  const Operand part = context.operand(inst[3]);
  const uint32_t first = context.top();
  for (uint32_t n = 0; n < type.length; ++n) {
    if (const Type& wanted = context.types.part(type, n); &wanted != part.type)
      context.require_match(*part.type, wanted);
    context.push(part);
  }
  context.define(inst[2], type, first);
}

Operand constituent(Context& context, Operand value, Words indices) {
  for (uint32_t n : indices) {
    const Type& type = *value.type;
    require(type.kind >= TypeKind::Vector && type.kind <= TypeKind::Struct && n < type.length,
            "an index is outside its composite");
    value.type = &context.types.part(type, n);
    value.first += type.kind == TypeKind::Struct ? context.types.members(type)[n].first_scalar : n * value.size();
  }
  return value;
}

void extract(Context& context, Instruction inst) {
  const Type& type = context.type(inst[1]);
  const Operand part = constituent(context, context.operand(inst[3]), inst.from(4));
  if (part.type != &type) context.require_match(*part.type, type);
  context.define(inst[2], type, part.first);
}

/// Defines the result as a copy of the value, for the caller to change.
Operand copy_as_result(Context& context, Instruction inst, uint32_t original) {
  const Type& type = context.type(inst[1]);
  Operand value = context.operand(original, type);
  context.afford(type);
  const uint32_t first = context.top();
  context.push(value);
  context.define(inst[2], type, first);
  value.first = first;
  return value;
}

void insert(Context& context, Instruction inst) {
  const Operand object = context.operand(inst[3]);
  const Operand part = constituent(context, copy_as_result(context, inst, inst[4]), inst.from(5));
  context.require_match(*part.type, *object.type);
  for (uint32_t n = 0; n < object.size(); ++n) context.scalars[part.first + n] = object[n];
}

void shuffle(Context& context, Instruction inst) {
  const Operand a = context.operand(inst[3]);
  const Operand b = context.operand(inst[4]);
  require(a.type->is_basic() && b.type->is_basic() && a.type->scalar == b.type->scalar,
          "the operands must be vectors of one component type");
  const uint32_t first = context.top();
  for (uint32_t n : inst.from(5)) {
    require(n < a.size() + b.size() || n == kAbsent, "a component is outside both vectors");
    context.push(n == kAbsent ? context.builder->undef(a.type->scalar) : n < a.size() ? a[n] : b[n - a.size()]);
  }
  context.define_checked(inst, first);
}

void extract_dynamic(Context& context, Instruction inst) {
  const Operand vector = context.operand(inst[3]);
  const Value index = context.word(inst[4]);
  require(vector.type->is_basic(), "the operand must be a vector");
  context.define_scalar(inst,
                        select_by_index(*context.builder, context.scalars.run(vector.first, vector.size()), index));
}

void insert_dynamic(Context& context, Instruction inst) {
  const Operand component = context.operand(inst[4]);
  const Value index = context.word(inst[5]);
  const Operand vector = copy_as_result(context, inst, inst[3]);
  require(vector.type->is_basic() && component.type->scalar == vector.type->scalar,
          "the component does not fit the vector");
  replace_by_index(*context.builder, context.scalars.run(vector.first, vector.size()), index, component[0]);
}

void copy(Context& context, Instruction inst) { context.define_copy(inst[2], context.type(inst[1]), inst[3]); }

void select(Context& context, Instruction inst) {
  const Type& type = context.type(inst[1]);
  const Operand condition = context.operand(inst[3]);
  const Operand a = context.operand(inst[4], type);
  const Operand b = context.operand(inst[5], type);
  require(condition.type->is_bool() && (condition.size() == 1 || condition.size() == type.scalars),
          "the condition must be a boolean, or one for each component");
  context.afford(type);
  const uint32_t first = context.top();
  for (uint32_t n = 0; n < type.scalars; ++n) {
    context.push(context.builder->alu(Op::Select, condition[condition.size() == 1 ? 0 : n], a[n], b[n]));
  }
  context.define(inst[2], type, first);
}

/// Each piece of the smaller size is cut from its scalar and put into the result's, lowest bits first.
void push_regrouped(Context& context, Operand value, const Type& type) {
  ir::Builder& builder = *context.builder;
  const uint32_t from = value.type->scalar.bits;
  const uint32_t to = type.scalar.bits;
  if (from == 32 && to == 64) {
    for (uint32_t n = 0; n < value.size(); n += 2)
      context.push(builder.emit(Op::Pack64, ir::k64, {value[n], value[n + 1]}));
    return;
  }
  for (uint32_t bit = 0; bit < to * type.scalars; bit += std::min(from, to)) {
    const Value piece = context.resize(builder.alu(Op::UShr, value[bit / from], builder.word(bit % from)), type.scalar);
    if (bit % to == 0) {
      context.push(piece);
    } else {
      Value& last = context.scalars[context.top() - 1];
      last = builder.alu(Op::Or, last, builder.alu(Op::Shl, piece, builder.word(bit % to)));
    }
  }
}

void bitcast(Context& context, Instruction inst) { reinterpret(context, inst, inst[3]); }

constexpr Handling kCompositeHandlers[] = {
    {spv::Op::OpCompositeConstruct, construct},
    {spv::Op::OpConstantComposite, construct},
    {spv::Op::OpSpecConstantComposite, construct},
    {newer::OpConstantCompositeReplicateEXT, replicate, newer::OpCompositeConstructReplicateEXT},
    {spv::Op::OpCompositeExtract, extract},
    {spv::Op::OpCompositeInsert, insert},
    {spv::Op::OpVectorShuffle, shuffle},
    {spv::Op::OpVectorExtractDynamic, extract_dynamic},
    {spv::Op::OpVectorInsertDynamic, insert_dynamic},
    {spv::Op::OpCopyObject, copy},
    {spv::Op::OpCopyLogical, copy},
    {spv::Op::OpExpectKHR, copy},
    {spv::Op::OpSelect, select},
    {spv::Op::OpBitcast, bitcast},
};

}  // namespace

void reinterpret(Context& context, Instruction inst, uint32_t id) {
  const Type& type = context.type(inst[1]);
  const Operand value = context.numbers(id);
  require(
      type.is_basic() && !type.is_bool() && type.scalar.bits * type.scalars == value.type->scalar.bits * value.size(),
      "the result type must have as many bits as the operand");
  if (type.scalar == value.type->scalar) return context.define(inst[2], type, value.first);
  const uint32_t first = context.top();
  push_regrouped(context, value, type);
  context.define_checked(inst, first);
}

Value select_by_index(ir::Builder& builder, std::span<const Value> values, Value index) {
  const ir::Inst known = builder.function()[index];
  if (known.op == Op::Const) return values[known.imm < values.size() ? known.imm : 0];
  Value result = values[0];
  for (uint32_t n = 1; n < values.size(); ++n) {
    result = builder.alu(Op::Select, builder.alu(Op::IEq, index, builder.word(n)), values[n], result);
  }
  return result;
}

void replace_by_index(ir::Builder& builder, std::span<Value> values, Value index, Value replacement) {
  const ir::Inst known = builder.function()[index];
  for (uint32_t n = 0; n < values.size(); ++n) {
    if (known.op != Op::Const) {
      values[n] = builder.alu(Op::Select, builder.alu(Op::IEq, index, builder.word(n)), replacement, values[n]);
    } else if (known.imm == n) {
      values[n] = replacement;
    }
  }
}

std::span<const Handling> composite_handlers() { return kCompositeHandlers; }

}  // namespace kiln::spirv_in
