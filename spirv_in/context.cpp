#include "spirv_in/context.h"

#include <utility>

#include "spirv_in/float_controls.h"
#include "spirv_in/handlers.h"
#include "spirv_in/number.h"

namespace kiln::spirv_in {

void Context::reset(const Input& new_input, ir::Builder& new_builder, ir::Shader& new_shader) {
  input = new_input;
  builder = &new_builder;
  shader = &new_shader;
  module.reset(input.words);

  ir::Function body = std::move(shader->body);
  *shader = {.stage = input.stage, .body = std::move(body)};
  // Real shaders give about one instruction for six words.
  builder->start(shader->body, static_cast<uint32_t>(input.words.size() / 6), input.simplifier);

  types.reset();
  locals.reset(*builder, shader->constant_data);
  tables = {};
  capabilities = {.multiview = input.multiview};
  has_shared_blocks = false;
  has_invariant_output = false;
  all_exact = false;
  fast_sizes = 0;
  scalars.clear();
  pointers.clear();
  bindings.clear();
  loads_from_addresses = false;
  ports.clear();
  outputs.clear();
  emitted_ports.clear();
  last_load = {};
  quads = input.stage == Stage::Fragment ? Quads::Pixels : Quads::None;
  epoch = 0;
}

Pointer Context::pointer_from_address(uint32_t id) {
  const Operand address = operand(id);
  if (address.type->is_variable_pointer()) return pointer_from_value(*this, address);
  if (address.type->kind == TypeKind::Pointer) return {.space = Space::Nowhere, .type = address.type->element};
  if (!address.type->is_address()) Module::wrong_kind(id, "a pointer");
  return {.space = Space::Global, .explicit_layout = true, .type = address.type->element, .selector = address[0]};
}

uint32_t Context::bring_into_view(uint32_t id) {
  if (module[id].kind == IdKind::Pointer && types[module[id].type].is_address()) {
    const Pointer global = pointer(id);
    push(builder->alu(Op::IAdd, global.selector, builder->constant(ir::k64, global.offset.constant)));
    return top() - 1;
  }
  if (module[id].kind == IdKind::Pointer && types[module[id].type].is_variable_pointer()) {
    push_pointer(*this, pointer(id));
    return top() - kVariablePointerScalars;
  }
  Id& entry = module.expect(id, IdKind::Value, "a value that is defined here");
  const uint32_t count = types[entry.type].scalars;
  module.spend(count);
  uint32_t visible = 0;
  while (visible < count && builder->visible(scalars[entry.index + visible])) ++visible;
  if (visible == count) {
    entry.visible_at = epoch;
    return entry.index;
  }
  const uint32_t first = top();
  for (uint32_t n = 0; n < count; ++n) push(in_view(scalars[entry.index + n]));
  return first;
}

Value Context::in_view(Value value) {
  return builder->visible(value) ? value : builder->emit(Op::Escape, builder->type(value), {value});
}

void Context::require_match(const Type& a, const Type& b) {
  afford(a);
  require(types.match(a, b), "an operand has the wrong type");
}

Operand Context::numbers(uint32_t id) {
  const Operand value = operand(id);
  require(value.type->is_basic() && !value.type->is_bool(), "an operand must be a number or a vector of them");
  return value;
}

Operand Context::words(uint32_t id, uint32_t count) {
  const Operand value = numbers(id);
  require(value.size() >= count, "an operand has too few components");
  if (value.type->scalar == ir::k32) return value;
  const uint32_t first = top();
  for (uint32_t n = 0; n < value.size(); ++n) push(in_size(value[n], value.type->number_kind(), ir::k32));
  return {value.type, &scalars, first};
}

Value Context::condition(uint32_t id) {
  const Operand value = operand(id);
  require(value.type->kind == TypeKind::Scalar && value.type->is_bool(), "an operand must be a boolean");
  return value[0];
}

Value Context::word(uint32_t id) {
  const Operand value = operand(id);
  require(value.type->kind == TypeKind::Scalar && value.type->is_integer(), "an operand must be an integer");
  return resize(value[0], ir::k32, value.type->scalar_kind == ScalarKind::Signed);
}

uint64_t Context::constant(uint32_t id) {
  const ir::Inst& inst = builder->function()[word(id)];
  if (inst.op != Op::Const) Module::wrong_kind(id, "a constant");
  return inst.imm;
}

Value Context::resize(Value integer, ir::Type type, bool is_signed) {
  return builder->type(integer) == type ? integer : builder->emit(is_signed ? Op::IToI : Op::UToU, type, {integer});
}

Value Context::in_size(Value number, ir::NumberKind kind, ir::Type type) {
  if (kind == ir::NumberKind::Float) return Number{builder, number}.as_float(type).value;
  return resize(number, type, kind == ir::NumberKind::Signed);
}

void Context::define_from_words(Instruction inst, Value words) {
  const Type& result = type(inst[1]);
  require(result.is_basic() && !result.is_bool(), "the result must be a number or a vector of them");
  require(result.scalars <= builder->type(words).components, "the result type has too many components");
  const uint32_t first = top();
  for (uint32_t n = 0; n < result.scalars; ++n)
    push(in_size(builder->extract(words, n), result.number_kind(), result.scalar));
  define_checked(inst, first);
}

void Context::define_checked(Instruction inst, uint32_t first) { define_checked(inst, type(inst[1]), first); }

[[gnu::noinline]] void Context::flush_if_asked(Instruction inst, const Type& result, uint32_t first) {
  if (builder->function().float_mode.flushes(result.scalar.bits) && result.is_float())
    flush_results(*this, inst, first);
}

void Context::define(uint32_t id, const Type& type, const Pointer& pointer) {
  require(type.is_address() == (pointer.space == Space::Global), "the result type has the wrong storage class");
  module.spend(sizeof(Pointer) / sizeof(uint32_t));
  module.define(id, IdKind::Pointer, static_cast<uint32_t>(pointers.size())).type = type.self;
  pointers.push_back(pointer);
}

void Context::define_copy(uint32_t id, const Type& type, uint32_t original) {
  if (type.kind == TypeKind::Pointer || module[original].kind == IdKind::Pointer) {
    define(id, type, pointer(original));
  } else {
    define(id, type, operand(original, type).first);
  }
}

}  // namespace kiln::spirv_in
