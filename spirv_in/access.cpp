// Access chains, loads and stores in every space. Composites are taken apart here, down to what a space moves at once.
#include <numeric>
#include <utility>

#include "spirv_in/handlers.h"

namespace kiln::spirv_in {
namespace {

Index index_operand(Context& context, uint32_t id) {
  const Id& entry = context.module[id];
  const bool is_literal = entry.kind == IdKind::Constant && context.types[entry.type].is_word();
  const Value value = is_literal ? context.scalars[entry.index] : context.word(id);
  const ir::Inst& inst = context.builder->function()[value];
  return inst.op == Op::Const ? Index{static_cast<uint32_t>(inst.imm)} : Index{0, value};
}

Value times(ir::Builder& builder, Value value, uint32_t factor) {
  return value == kNone || factor == 1 ? value : builder.alu(Op::IMul, value, builder.word(factor));
}

Value plus(ir::Builder& builder, Value a, Value b) {
  return a == kNone ? b : b == kNone ? a : builder.alu(Op::IAdd, a, b);
}

/// Adds a dimension to the index of a flattened array.
Index nest_index(ir::Builder& builder, Index outer, uint32_t length, Index inner) {
  return {outer.constant * length + inner.constant,
          plus(builder, times(builder, outer.dynamic, length), inner.dynamic)};
}

void advance(ir::Builder& builder, Pointer& pointer, Index index, uint32_t stride) {
  pointer.offset.constant += index.constant * stride;
  if (index.dynamic == kNone) return;
  pointer.offset.dynamic = plus(builder, pointer.offset.dynamic, times(builder, index.dynamic, stride));
  pointer.granule = std::gcd(pointer.granule, stride);
}

/// Where no length bounds an index, it is signed and the offset may need 64 bits.
void advance_address(Context& context, Pointer& pointer, uint32_t index_id, uint32_t stride) {
  ir::Builder& builder = *context.builder;
  const Value index = context.resize(context.numbers(index_id)[0], ir::k64, true);
  pointer.selector =
      builder.alu(Op::IAdd, pointer.selector, builder.alu(Op::IMul, index, builder.constant(ir::k64, stride)));
}

void step_to_member(Pointer& pointer, const Member& member) {
  pointer.type = member.type;
  if (pointer.space == Space::Local) {
    pointer.base += member.first_leaf;
  } else if (pointer.space == Space::Input || pointer.space == Space::Arrayed) {
    pointer.offset.constant += member.first_scalar;
  } else if (pointer.explicit_layout) {
    require(member.decorations.offset != kAbsent, "a member of a block has no Offset");
    pointer.offset.constant += member.decorations.offset;
    pointer.matrix_stride = member.decorations.stride;
    pointer.qualities = (pointer.qualities & ~quality::kRowMajor) | member.decorations.qualities;
  } else {
    pointer.offset.constant += member.natural_offset;
  }
}

void step_in_arrayed(Context& context, Pointer& pointer, const Type& type, Index index) {
  if (pointer.space == Space::Vertices) {
    pointer.space = Space::Arrayed;
    pointer.selector = to_value(*context.builder, index);
  } else if (index.dynamic == kNone && index.constant < type.length) {
    pointer.offset.constant += index.constant * context.types.element(type).scalars;
  } else if (index.dynamic != kNone && type.length > 1) {
    const uint32_t stride = stride_in_components(context, pointer);
    advance(*context.builder, pointer, index, stride);
    pointer.reach += (type.length - 1) * stride;
  }
}

void step_to_element(Context& context, Pointer& pointer, const Type& type, Index index) {
  ir::Builder& builder = *context.builder;
  const Type& element = context.types.element(type);
  if (pointer.space == Space::Local && type.kind == TypeKind::Vector) {
    pointer.selector = to_value(builder, index);
    pointer.vector_length = type.length;
  } else if (pointer.space == Space::Local || pointer.space == Space::Descriptors) {
    pointer.offset = nest_index(builder, pointer.offset, type.length, index);
  } else if (pointer.space == Space::Vertices || pointer.space == Space::Arrayed) {
    step_in_arrayed(context, pointer, type, index);
  } else if (pointer.space == Space::Input) {
    // Any element will do for an index that is out of range, but it must be one of this variable's.
    if (index.constant >= type.length) index.constant = 0;
    advance(builder, pointer, index, element.scalars);
    if (index.dynamic != kNone) pointer.reach += (type.length - 1) * element.scalars;
  } else if (pointer.matrix_layout != kNone && type.kind != TypeKind::Array) {
    const Value distance = builder.alu(Op::IMul, stride_by_layout(context, pointer), to_value(builder, index));
    pointer.offset.dynamic = plus(builder, pointer.offset.dynamic, distance);
  } else if (pointer.space != Space::Nowhere) {
    advance(builder, pointer, index, stride_in_memory(context, pointer));
  }
  if (pointer.space == Space::Global && pointer.offset.dynamic != kNone) {
    pointer.selector =
        builder.alu(Op::IAdd, pointer.selector, context.resize(std::exchange(pointer.offset.dynamic, kNone), ir::k64));
    pointer.granule = 0;
  }
  pointer.type = element.self;
  if (pointer.space == Space::Descriptors && element.kind == TypeKind::Struct) {
    pointer.space = Space::Buffer;
    pointer.selector = to_value(builder, std::exchange(pointer.offset, {}));
  }
}

void step(Context& context, Pointer& pointer, Index index) {
  const Type& type = context.types[pointer.type];
  require(type.kind >= TypeKind::Vector && type.kind <= TypeKind::Struct, "there are too many indices");
  if (type.kind != TypeKind::Struct) return step_to_element(context, pointer, type, index);
  require(index.dynamic == kNone && index.constant < type.length, "a structure has no such member");
  step_to_member(pointer, context.types.members(type)[index.constant]);
}

void load_local(Context& context, const Pointer& pointer, const Type& type) {
  const Components value = context.locals.load(pointer.base, pointer.offset);
  if (pointer.selector != kNone) {
    return context.push(select_by_index(*context.builder, {value.data(), pointer.vector_length}, pointer.selector));
  }
  context.scalars.push(value, type.scalars);
}

void store_local(Context& context, const Pointer& pointer, uint32_t first) {
  if (pointer.selector == kNone)
    return context.locals.store(pointer.base, pointer.offset, context.scalars.components(first));
  Components value = context.locals.load(pointer.base, pointer.offset);
  replace_by_index(*context.builder, {value.data(), pointer.vector_length}, pointer.selector, context.scalars[first]);
  const ir::Inst& selector = context.builder->function()[pointer.selector];
  const uint32_t written = selector.op == Op::Const ? 1U << selector.imm % 4 : kAllComponents;
  context.locals.store(pointer.base, pointer.offset, value, written);
}

void load_handle(Context& context, const Pointer& pointer, const Type& type) {
  for (uint32_t n = 0; n < type.scalars; n += kHandleScalars) {
    context.push(context.builder->word(pointer.base));
    context.push(to_value(*context.builder, pointer.offset));
  }
}

bool is_moved_in_parts(const Pointer& pointer, const Type& type) {
  if (pointer.matrix_layout != kNone) return type.kind != TypeKind::Scalar;
  return type.kind == TypeKind::Array || type.kind == TypeKind::Struct ||
         (type.kind == TypeKind::Matrix && pointer.space == Space::Local);
}

void load_parts(Context& context, const Pointer& pointer, const Type& type) {
  if (is_moved_in_parts(pointer, type)) {
    for (uint32_t n = 0; n < type.length; ++n) {
      load_parts(context, part_of(context, pointer, n), context.types.part(type, n));
    }
  } else if (pointer.space == Space::Local) {
    load_local(context, pointer, type);
  } else if (pointer.space == Space::Descriptors) {
    load_handle(context, pointer, type);
  } else if (pointer.space == Space::Arrayed) {
    load_arrayed(context, pointer);
  } else if (pointer.space == Space::Nowhere) {
    push_filler(context, type, Op::Undef);
  } else {
    load_memory(context, pointer);
  }
}

void store_parts(Context& context, const Pointer& pointer, const Type& type, uint32_t first) {
  if (is_moved_in_parts(pointer, type)) {
    for (uint32_t n = 0; n < type.length; ++n) {
      const Type& part = context.types.part(type, n);
      store_parts(context, part_of(context, pointer, n), part, first);
      first += part.scalars;
    }
  } else if (pointer.space == Space::Local) {
    store_local(context, pointer, first);
  } else if (pointer.space == Space::Arrayed) {
    store_arrayed(context, pointer, first);
  } else if (pointer.space != Space::Nowhere) {
    store_memory(context, pointer, first);
  }
}

/// Loading all of a long array first would spill most of it, and loading one element at a time would wait for each.
constexpr uint32_t kScalarsCopiedAtOnce = 16;
constexpr uint32_t kMostScalarsInRegisters = 128;

bool is_copied_in_pieces(const Pointer& source, const Type& type) {
  return source.space == Space::Local && type.scalars > kMostScalarsInRegisters;
}

/// Two objects of one type are the same or lie apart, so the order does not matter.
void copy_in_pieces(Context& context, const Pointer& target, const Pointer& source, const Type& type) {
  for (uint32_t next = 0; next < type.length;) {
    if (const Type& part = context.types.part(type, next); is_copied_in_pieces(source, part)) {
      const Pointer from = part_of(context, source, next);
      copy_in_pieces(context, part_of(context, target, next), from, part);
      ++next;
      continue;
    }
    uint32_t first = context.top();
    uint32_t end = next;
    for (; end < type.length && context.top() - first < kScalarsCopiedAtOnce; ++end) {
      if (is_copied_in_pieces(source, context.types.part(type, end))) break;
      load_parts(context, part_of(context, source, end), context.types.part(type, end));
    }
    for (; next < end; first += context.types.part(type, next++).scalars)
      store_parts(context, part_of(context, target, next), context.types.part(type, next), first);
  }
}

/// Returns whether the object is one that is copied in pieces.
bool copy_if_long(Context& context, const Pointer& target, const Pointer& source) {
  const Type& type = context.types[source.type];
  if (!is_copied_in_pieces(source, type) || target.type != source.type) return false;
  context.afford(type);
  copy_in_pieces(context, target, source, type);
  return true;
}

/// The pointer operand, with what the memory operands say of the access.
Pointer accessed(Context& context, uint32_t id, uint32_t memory_operands, uint32_t alignment = 0) {
  using enum spv::MemoryAccessMask;
  Pointer pointer = context.pointer(id);
  if (has_bit(memory_operands, Volatile | MakePointerAvailable | MakePointerVisible | NonPrivatePointer)) {
    pointer.qualities |= quality::kCoherent;
  }
  if (pointer.space == Space::Global) {
    // The alignment is that of the sum, and so of the address only as far as the constant offset shares it.
    pointer.granule = has_bit(memory_operands, Aligned) ? std::gcd(alignment, pointer.offset.constant) : 0;
  }
  return pointer;
}

void translate_access_chain(Context& context, Instruction inst) {
  Pointer pointer = context.pointer(inst[3]);
  uint32_t word = 4;
  if (inst.op() == spv::Op::OpPtrAccessChain) {
    const Type& base = context.types[context.module[inst[3]].type];
    if (pointer.space == Space::Global) {
      advance_address(context, pointer, inst[word++], base.stride);
    } else {
      step_to_sibling(context, pointer, base, context.word(inst[word++]));
    }
  }
  for (uint32_t id : inst.from(word)) {
    const Type& type = context.types[pointer.type];
    if (pointer.space == Space::Global && type.kind == TypeKind::Array && type.length == 0) {
      advance_address(context, pointer, id, stride_in_memory(context, pointer));
      pointer.type = type.element;
    } else {
      step(context, pointer, index_operand(context, id));
    }
  }
  context.define(inst[2], context.type(inst[1]), pointer);
}

/// The pointer, if it leads to a whole scalar or vector of a local variable at a known index. Half of a front end's
/// instructions load or store those, so they take a short cut.
[[gnu::always_inline]] inline const Pointer* plain_local(Context& context, uint32_t id, const Type& type) {
  const Id& entry = context.module[id];
  if (entry.kind != IdKind::Pointer || !type.is_basic()) return nullptr;
  const Pointer& pointer = context.pointers[entry.index];
  const bool is_plain = pointer.space == Space::Local && pointer.type == type.self && pointer.selector == kNone &&
                        pointer.offset.dynamic == kNone;
  return is_plain ? &pointer : nullptr;
}

[[gnu::noinline]] void translate_other_load(Context& context, Instruction inst) {
  define_by_load(context, inst, accessed(context, inst[3], inst.optional(4), inst.optional(5)));
  context.last_load = {inst[2], inst[3], context.module.position + inst.size()};
}

void translate_load(Context& context, Instruction inst) {
  const Type& type = context.type(inst[1]);
  if (const Pointer* local = plain_local(context, inst[3], type)) {
    context.scalars.push(context.locals.load(local->base, local->offset), type.scalars);
    return context.define(inst[2], type, context.top() - type.scalars);
  }
  translate_other_load(context, inst);
}

void translate_store(Context& context, Instruction inst) {
  const Operand value = context.operand(inst[2]);
  if (const Pointer* local = plain_local(context, inst[1], *value.type))
    return context.locals.store(local->base, local->offset, context.scalars.components(value.first));
  if (context.tables.assign(context, inst[1], value)) return;
  const Pointer target = accessed(context, inst[1], inst.optional(3), inst.optional(4));
  // That is how front ends assign an array. The load's own result is then most likely dead.
  const bool copies = context.last_load.result == inst[2] && context.last_load.end == context.module.position;
  if (!copies || !copy_if_long(context, target, context.pointer(context.last_load.pointer)))
    store(context, target, value);
}

void translate_copy_memory(Context& context, Instruction inst) {
  // A second set of memory operands is the source's. Whatever it holds, a coherent access satisfies it.
  const uint32_t operands = inst.size() > 4 ? static_cast<uint32_t>(spv::MemoryAccessMask::Volatile) : inst.optional(3);
  const Pointer source = accessed(context, inst[2], operands);
  const Pointer target = accessed(context, inst[1], operands);
  if (copy_if_long(context, target, source)) return;
  const uint32_t first = context.top();
  load(context, source);
  store(context, target, {&context.types[source.type], &context.scalars, first});
}

void translate_array_length(Context& context, Instruction inst) {
  ir::Builder& builder = *context.builder;
  const Pointer array = part_of(context, context.pointer(inst[3]), inst[4]);
  const uint32_t stride = context.types[array.type].stride;
  require(array.space == Space::Buffer && stride != 0, "the member must be an array in a buffer");
  const Value size = with_buffer(context, array, ir::k32,
                                 [&](Value buffer) { return builder.emit(Op::BufferSize, ir::k32, {buffer}); });
  const Value start = builder.word(array.offset.constant);
  const Value bytes =
      array.offset.constant == 0 ? size : builder.alu(Op::ISub, builder.alu(Op::UMax, size, start), start);
  context.define_scalar(inst, builder.alu(Op::UDiv, bytes, builder.word(stride)));
}

void translate_address_conversion(Context& context, Instruction inst) {
  const Type& type = context.type(inst[1]);
  require(type.is_address() || type.is_integer(), "the result must be an address or an integer");
  context.define_scalar(inst, context.resize(context.numbers(inst[3])[0], type.scalar));
}

constexpr Handling kAccessHandlers[] = {
    {spv::Op::OpAccessChain, translate_access_chain, spv::Op::OpPtrAccessChain},
    {spv::Op::OpConvertPtrToU, translate_address_conversion},
    {spv::Op::OpConvertUToPtr, translate_address_conversion},
    {spv::Op::OpLoad, translate_load},
    {spv::Op::OpStore, translate_store},
    {spv::Op::OpCopyMemory, translate_copy_memory},
    {spv::Op::OpArrayLength, translate_array_length},
};

}  // namespace

Pointer make_local(Context& context, const Type& type) {
  return {.type = type.self, .base = context.locals.declare(context.module, context.types, type)};
}

Pointer part_of(Context& context, Pointer pointer, uint32_t n) {
  step(context, pointer, {n});
  return pointer;
}

void load(Context& context, const Pointer& pointer) {
  const Type& type = context.types[pointer.type];
  context.afford(type);
  if (pointer.space == Space::Input) return load_input(context, pointer);
  load_parts(context, pointer, type);
}

void define_by_load(Context& context, Instruction inst, const Pointer& pointer) {
  const Type& type = context.type(inst[1]);
  if (type.self != pointer.type) context.require_match(type, context.types[pointer.type]);
  const uint32_t first = context.top();
  load(context, pointer);
  context.define(inst[2], type, first);
}

void store(Context& context, const Pointer& pointer, Operand value) {
  const Type& type = context.types[pointer.type];
  if (value.type != &type) context.require_match(type, *value.type);
  context.afford(type);
  store_parts(context, pointer, type, value.first);
}

std::span<const Handling> access_handlers() { return kAccessHandlers; }

}  // namespace kiln::spirv_in
