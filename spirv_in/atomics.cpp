// Atomics, barriers, and the memory semantics of both; clocks.
#include <algorithm>

#include "spirv_in/handlers.h"

namespace kiln::spirv_in {
namespace {

using Semantics = spv::MemorySemanticsMask;

uint64_t ordered_memory(uint32_t semantics) {
  return ir::field::kOrdersShared(has_bit(semantics, Semantics::WorkgroupMemory)) |
         ir::field::kOrdersMemory(has_bit(semantics, Semantics::UniformMemory | Semantics::ImageMemory));
}

spv::Scope scope_operand(Context& context, uint32_t id) { return static_cast<spv::Scope>(context.constant(id)); }

/// The barrier fields for a memory scope and the semantics that follow it.
uint64_t ordering_at(Context& context, Instruction inst, uint32_t scope_word) {
  if (scope_operand(context, inst[scope_word]) == spv::Scope::Invocation) return 0;
  return ordered_memory(static_cast<uint32_t>(context.constant(inst[scope_word + 1])));
}

void emit_barrier(Context& context, uint64_t fields) {
  // A control shader's outputs are as shared memory.
  if (context.input.stage != Stage::Compute && context.input.stage != Stage::TessControl)
    fields &= ir::field::kOrdersMemory.mask();
  if (fields != 0) context.builder->emit(Op::Barrier, ir::kVoid, {}, fields);
}

void translate_memory_barrier(Context& context, Instruction inst) {
  emit_barrier(context, ordering_at(context, inst, 1));
}

void translate_control_barrier(Context& context, Instruction inst) {
  uint64_t fields = ordering_at(context, inst, 2);
  // Early front ends gave GLSL's barrier() no semantics, though it orders shared memory.
  if (scope_operand(context, inst[1]) <= spv::Scope::Workgroup) {
    fields |= ir::field::kWaitForWorkgroup(1) | ir::field::kOrdersShared(1);
  }
  emit_barrier(context, fields);
}

/// The IR's operation for each opcode from OpAtomicExchange on.
constexpr auto kAtomicOf = [] {
  using enum ir::Atomic;
  return std::array{Exchange, CompareExchange, CompareExchange, Add, Sub, Add, Sub, IMin, UMin, IMax, UMax, And, Or,
                    Xor};
}();

ir::Atomic atomic_of(spv::Op op) {
  if (op == spv::Op::OpAtomicFMinEXT) return ir::Atomic::FMin;
  if (op == spv::Op::OpAtomicFMaxEXT) return ir::Atomic::FMax;
  if (op == spv::Op::OpAtomicFAddEXT) return ir::Atomic::FAdd;
  return kAtomicOf[static_cast<size_t>(op) - static_cast<size_t>(spv::Op::OpAtomicExchange)];
}

Value emit_atomic(Context& context, const Pointer& pointer, ir::Atomic atomic, Value data, Value comparand = kNone) {
  if (pointer.space == Space::Texel) return emit_texel_atomic(context, pointer, atomic, data, comparand);
  ir::Builder& builder = *context.builder;
  const ir::Type type = builder.type(data);
  require((pointer.offset.constant | pointer.granule) % type.bytes() == 0, "the atomic's address is not aligned");
  const Value offset = dynamic_offset(context, pointer);
  const uint64_t fields = ir::field::kAtomic(atomic) | ir::field::kOffset(pointer.offset.constant);
  if (pointer.space == Space::Global)
    return builder.emit(Op::AtomicGlobal, type, {pointer.selector, data, comparand}, fields);
  if (pointer.space == Space::Shared) return builder.emit(Op::AtomicShared, type, {offset, data, comparand}, fields);
  return with_buffer(context, pointer, type, [&](Value buffer) {
    return builder.emit(Op::AtomicBuffer, type, {buffer, offset, data, comparand}, fields);
  });
}

void access_atomically(Context& context, Instruction inst, const Pointer& pointer) {
  using enum spv::Op;
  const Type& type = context.types[pointer.type];
  const spv::Op op = inst.op();
  const bool is_texel = pointer.space == Space::Texel;
  if (op == OpAtomicStore) {
    const Operand data = context.operand(inst[4], type);
    if (!is_texel) return store(context, pointer, data);
    emit_atomic(context, pointer, ir::Atomic::Exchange, data[0]);
  } else if (op == OpAtomicLoad) {
    if (!is_texel) return define_by_load(context, inst, pointer);
    context.define_scalar(inst,
                          emit_atomic(context, pointer, ir::Atomic::Or, context.builder->constant(type.scalar, 0)));
  } else {
    const ir::Atomic atomic = atomic_of(op);
    const bool compares = atomic == ir::Atomic::CompareExchange;
    const Value data = op == OpAtomicIIncrement || op == OpAtomicIDecrement
                           ? context.builder->constant(type.scalar, 1)
                           : context.operand(inst[compares ? 7 : 6], type)[0];
    context.define_scalar(
        inst, emit_atomic(context, pointer, atomic, data, compares ? context.operand(inst[8], type)[0] : kNone));
  }
}

/// An atomic that releases has a barrier before it, and one that acquires has one after it.
void translate_atomic(Context& context, Instruction inst) {
  const uint32_t word = inst.op() == spv::Op::OpAtomicStore ? 1 : 3;
  Pointer pointer = context.pointer(inst[word]);
  pointer.qualities |= quality::kCoherent;
  if (pointer.space == Space::Global) pointer.granule = 0;
  const Type& type = context.types[pointer.type];
  if (inst.op() == spv::Op::OpAtomicFAddEXT && type.scalar == ir::k16) refuse_instruction(context, inst);
  require((pointer.is_in_writable_memory() || pointer.space == Space::Texel) && type.kind == TypeKind::Scalar &&
              type.scalar.bits >= 32,
          "an atomic must work on 32 or 64 bits in a buffer, an image or shared memory");
  const auto semantics = static_cast<uint32_t>(context.constant(inst[word + 2]));
  const auto own_memory = pointer.space == Space::Shared ? Semantics::WorkgroupMemory : Semantics::UniformMemory;
  const uint64_t fields = ordered_memory(semantics | static_cast<uint32_t>(own_memory));
  const Semantics both_ways = Semantics::AcquireRelease | Semantics::SequentiallyConsistent;
  if (has_bit(semantics, both_ways | Semantics::Release)) emit_barrier(context, fields);
  access_atomically(context, inst, pointer);
  if (has_bit(semantics, both_ways | Semantics::Acquire)) emit_barrier(context, fields);
}

void translate_clock(Context& context, Instruction inst) {
  define_by_clock(context, inst, scope_operand(context, inst[3]) != spv::Scope::Subgroup);
}

constexpr Handling kAtomicHandlers[] = {
    {spv::Op::OpReadClockKHR, translate_clock},
    {spv::Op::OpAtomicFAddEXT, translate_atomic},
    {spv::Op::OpControlBarrier, translate_control_barrier},
    {spv::Op::OpMemoryBarrier, translate_memory_barrier},
    {spv::Op::OpAtomicLoad, translate_atomic, spv::Op::OpAtomicXor},
    {spv::Op::OpAtomicFMinEXT, translate_atomic, spv::Op::OpAtomicFMaxEXT},
};

}  // namespace

void define_by_clock(Context& context, Instruction inst, bool is_real_time) {
  ir::Builder& builder = *context.builder;
  const Value words = builder.emit(Op::Clock, ir::k32.vector(2), {}, ir::field::kRealTime(is_real_time));
  if (context.type(inst[1]).scalar != ir::k64) return context.define_from_words(inst, words);
  const Value low = builder.extract(words, 0);
  context.define_scalar(inst, builder.emit(Op::Pack64, ir::k64, {low, builder.extract(words, 1)}));
}

std::span<const Handling> atomic_handlers() { return kAtomicHandlers; }

}  // namespace kiln::spirv_in
