// From any type to any other, and vectors taken apart and put together.
#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;

Value swizzle(Generator& g, Value first, Value second, uint32_t count) {
  Words operands{first.id, second.id};
  for (uint32_t n = 0; n < count; ++n) operands.push_back(g.choices.below(first.type.count + second.type.count));
  Value result = g.emit(OpVectorShuffle, first.type.times(count), operands);
  result.digits = widest(first.digits, second.digits);
  return result;
}

Value reshape(Generator& g, Value value, uint32_t count) {
  if (value.type.count == count) return value;
  if (value.type.count == 1) return compose(g, value.type.times(count), std::vector(count, value));
  return count == 1 ? component(g, value, g.choices.below(value.type.count)) : swizzle(g, value, value, count);
}

Value from_bool(Generator& g, Value value, Type type) {
  if (type.kind == Kind::Float) {
    const Value one = float_constant(g, type, 1);
    return select(g, value, one, float_constant(g, type, 0));
  }
  const Value some = g.constant(type, g.choices.one_of({1, -1}));
  return select(g, value, some, g.constant(type, 0));
}

Value to_bool(Generator& g, Value value) {
  const Value bit = g.with_constant(OpBitwiseAnd, value, uint64_t{1} << g.choices.below(4));
  return g.emit(OpINotEqual, value.type.as(Kind::Bool), {bit.id, g.constant(value.type, 0).id});
}

Value insert(Generator& g, Request request) {
  const Value vector = operand(g, request, request.type);
  const Value scalar = operand(g, request, request.type.scalar());
  Value result =
      g.choices.one_in(2)
          ? g.emit(OpCompositeInsert, vector.type, {scalar.id, vector.id, g.choices.below(vector.type.count)})
          : g.emit(OpVectorInsertDynamic, vector.type,
                   {vector.id, scalar.id, index_below(g, vector.type.count, request.spread).id});
  result.digits = widest(vector.digits, scalar.digits);
  return result;
}

}  // namespace

Value component(Generator& g, Value vector, uint32_t n) {
  if (vector.type.count == 1) return vector;
  return {g.emit(OpCompositeExtract, vector.type.scalar(), {vector.id, n}).id, vector.type.scalar(), vector.digits};
}

Value compose(Generator& g, Type type, std::span<const Value> parts) {
  Words operands;
  Digits digits;
  for (const Value& part : parts) {
    operands.push_back(part.id);
    digits = widest(digits, part.digits);
  }
  return {g.emit(OpCompositeConstruct, type, operands).id, type, digits};
}

Value select(Generator& g, Value condition, Value if_true, Value if_false) {
  const Type type = if_true.type;
  return {g.emit(OpSelect, type, {condition.id, if_true.id, if_false.id}).id, type,
          widest(if_true.digits, if_false.digits)};
}

Value convert(Generator& g, Value value, Type type) {
  value = reshape(g, value, type.count);
  if (value.type == type) return value;
  if (value.type.kind == Kind::Bool) return from_bool(g, value, type);
  if (type.kind == Kind::Float) return to_float(g, value, type);
  if (value.type.kind == Kind::Float) return convert(g, to_integer(g, value), type);
  if (type.kind == Kind::Bool) return to_bool(g, value);
  return g.emit(g.choices.one_of({OpUConvert, OpSConvert}), type, {value.id});
}

Made rearrange(Generator& g, Request request) {
  const Type type = request.type;
  const Type other = type.times(g.choices.between(2, 4));
  if (type.count == 1) {
    const Value vector = operand(g, request, other);
    const Value index = index_below(g, other.count, request.spread);
    return Value{g.emit(OpVectorExtractDynamic, type, {vector.id, index.id}).id, type, vector.digits};
  }
  if (g.choices.one_in(3)) return insert(g, request);
  if (g.choices.one_in(2)) {
    const Value first = operand(g, request, type);
    return swizzle(g, first, operand(g, request, other), type.count);
  }
  std::vector<Value> parts(type.count);
  for (Value& part : parts) part = operand(g, request, type.scalar());
  return compose(g, type, parts);
}

Made reinterpret(Generator& g, Request request) {
  const Type type = request.type;
  const uint32_t bits = g.choices.one_of({8, 16, 32, 64});
  const uint32_t count = type.bits * type.count / bits;
  if (type.kind != Kind::Integer || bits == type.bits || type.count == 3 || count == 0 || count > 4) return {};
  return g.emit(OpBitcast, type, {operand(g, request, {Kind::Integer, bits, count}).id});
}

}  // namespace kiln::cts::generate
