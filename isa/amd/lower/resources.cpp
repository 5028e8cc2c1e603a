#include "isa/amd/lower/resources.h"

#include <utility>

namespace kiln::amd::lowering {

using namespace ir;

namespace {

using object::UserData;

constexpr uint32_t kMaxPushBytes = 256;

/// A descriptor gives a plain address bounds, and lets each lane have its own offset.
Value raw_buffer(Walk& walk, Value address, uint32_t bytes) {
  Builder& b = walk.b;
  const Value low = b.extract(address, 0);
  const Value high = b.alu(Op::And, b.extract(address, 1), b.word(reg::buffer::kBaseAddressHi.bits.mask()));
  return b.vec(std::array{low, high, b.word(bytes), b.word(walk.pipeline.registers.buffer_descriptor(0, 0, 0)[3])});
}

/// A read-only load is taken apart, so that equal words are shared and unused ones die. Selection joins what is left.
Value load_words(Walk& walk, Value buffer, Value load, Value offset) {
  Builder& b = walk.b;
  uint32_t first = walk.old[load].get(field::kOffset);
  if (b.function().is_constant(offset)) {
    first += static_cast<uint32_t>(b.function()[offset].imm);
    offset = b.word(0);
  }
  const Type type = walk.old.type(load);
  return gather(b, type.components, [&](uint32_t n) {
    const uint64_t fields = field::kOffset(first + 4 * n) | field::kAlign(type.bits / 16);
    return b.emit(Op::LoadBuffer, type.scalar(), {buffer, offset}, fields, flag::kReadOnly);
  });
}

Value push_word(Walk& walk, uint32_t offset) {
  Builder& b = walk.b;
  if (walk.abi.user_sgpr(UserData::PushConstant, offset / 4)) return walk.user_data(UserData::PushConstant, offset / 4);
  return b.emit(LowOp::LoadScalar, k32, {walk.pointer(walk.user_data(UserData::PushConstantPointer)), b.word(0)},
                field::kOffset(offset));
}

/// The low half of the address that the slot's offset counts from.
Value table_of(Walk& walk, const object::DescriptorSlot& slot) {
  if (is_dynamic(slot.kind)) {
    const bool has_table = walk.pipeline.layout.has_dynamic_buffer_table;
    return walk.user_data(has_table ? UserData::DynamicBufferTable : UserData::PushConstantPointer);
  }
  if (walk.abi.user_sgpr(UserData::DescriptorSet, slot.set)) return walk.user_data(UserData::DescriptorSet, slot.set);
  const Value sets = walk.pointer(walk.user_data(UserData::DescriptorSetTable));
  return walk.b.emit(LowOp::LoadScalar, k32, {sets, walk.b.word(0)}, field::kOffset(4 * slot.set));
}

/// No set has 2^24 descriptors, so the fast multiplication will do.
Value lane_descriptor(Walk& walk, Type type, Value table, Value element, uint32_t stride, uint32_t offset) {
  Builder& b = walk.b;
  if (!walk.pipeline.chip.smem_offsets.contains(uint64_t{offset} + stride))
    table = b.alu(Op::IAdd, table, b.word(std::exchange(offset, 0)));
  const Value address = walk.native(enc::Opcode::v_mad_u32_u24, element, b.word(stride), table);
  return b.emit(LowOp::LaneDescriptor, type, {address, b.word(walk.pipeline.state.pointer_high)},
                field::kOffset(offset));
}

/// A set may have been allocated without room for its last binding, whose count can be variable.
bool is_within_set(const Walk& walk, const object::DescriptorSlot& slot, Value element) {
  const Inst& index = walk.b.function()[element];
  const bool is_last = &slot == &walk.pipeline.layout.slots.back() || (&slot)[1].set != slot.set;
  return index.op == Op::Const && index.imm < slot.count && !is_last;
}

}  // namespace

Value lower_descriptor(Walk& walk, Value value) {
  Builder& b = walk.b;
  const Inst& inst = walk.old[value];
  const Layout& layout = walk.pipeline.layout;
  const object::DescriptorSlot& slot = layout.find(inst.get(field::kSet), inst.get(field::kBinding));
  const auto kind = inst.get<DescriptorKind>(field::kDescriptorKind);
  if (kind == DescriptorKind::Sampler) {
    const auto immutable = layout.immutable_samplers.find({slot.set, slot.binding});
    if (immutable != layout.immutable_samplers.end())
      return gather(b, 4, [&](uint32_t n) { return b.word(immutable->second.at(n)); });
  }
  const Value table = table_of(walk, slot);
  if (slot.kind == object::DescriptorKind::InlineUniformBlock)
    return raw_buffer(walk, walk.pointer(b.alu(Op::IAdd, table, b.word(slot.offset))), slot.count);

  const uint32_t offset = slot.offset + (kind == DescriptorKind::Sampler ? slot.sampler_offset : 0);
  const Type type = k32.vector(kind == DescriptorKind::Image ? 8 : 4);
  Value element = walk.map_arg(value, 0);
  if (!b.function().is_constant(element)) {
    if (inst.is(flag::kNonUniform) && walk.is_divergent(walk.old.arg(value, 0)))
      return lane_descriptor(walk, type, table, element, slot.stride, offset);
    element = b.emit(Op::ReadFirst, k32, {element});
  }
  const Value pointer = walk.pointer(table);
  return b.emit(LowOp::LoadDescriptor, type, {pointer, b.alu(Op::IMul, element, b.word(slot.stride))},
                field::kOffset(offset) | low_field::kWithinSet(is_within_set(walk, slot, element)));
}

Value lower_push_load(Walk& walk, Value load) {
  const Function& old = walk.old;
  const Value offset = old.arg(load, 0);
  const uint64_t first = old[offset].imm + old[load].get(field::kOffset);
  if (old.is_constant(offset) && first + old.type(load).bytes() <= kMaxPushBytes) {
    return gather(walk.b, old.type(load).components,
                  [&](uint32_t n) { return push_word(walk, static_cast<uint32_t>(first) + 4 * n); });
  }
  const uint32_t bytes = (walk.pipeline.layout.push_constant_bytes + 3) / 4 * 4;
  const Value block = raw_buffer(walk, walk.pointer(walk.user_data(UserData::PushConstantPointer)), bytes);
  return load_words(walk, block, load, walk.map(offset));
}

Value lower_constant_load(Walk& walk, Value load) {
  const auto bytes = static_cast<uint32_t>(4 * walk.shader.constant_data.size());
  const Value data = raw_buffer(walk, walk.b.emit(LowOp::ConstantAddress, k32.vector(2)), bytes);
  return load_words(walk, data, load, walk.map_arg(load, 0));
}

uint8_t read_only_flag(const Walk& walk, Value load) {
  const bool unchanging = !walk.abi.usage.writes_memory && !walk.old[load].get<bool>(field::kCoherent);
  return walk.old[load].is_pure() || unchanging ? flag::kReadOnly : 0;
}

Value lower_global_load(Walk& walk, Value load) {
  const Inst& inst = walk.old[load];
  if (!inst.is_pure() || inst.type.bits != 32) return walk.copy(load);
  const Value address = walk.map_arg(load, 0);
  return gather(walk.b, inst.type.components, [&](uint32_t n) {
    const uint64_t fields = field::kOffset(inst.get(field::kOffset) + 4 * n) | field::kAlign(2);
    return walk.b.emit(Op::LoadGlobal, k32, {address}, fields, flag::kReadOnly);
  });
}

Value lower_buffer_load(Walk& walk, Value load) {
  return read_only_flag(walk, load) != 0 ? load_words(walk, walk.map_arg(load, 0), load, walk.map_arg(load, 1))
                                         : walk.copy(load);
}

}  // namespace kiln::amd::lowering
