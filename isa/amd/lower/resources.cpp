// Lowers descriptors, push constants, constant data, buffer loads and private variables.
#include <string>

#include "ir/diagnostic.h"
#include "isa/amd/lower/lowering.h"

namespace kiln::amd {
namespace {

using namespace ir;
using object::UserData;

/// What TMPRING_SIZE can give a lane of a wave64, less room for spills.
constexpr uint32_t kMaxPrivateBytes = 120 * 1024;
constexpr uint32_t kUnplaced = UINT32_MAX;
constexpr uint32_t kMaxPushBytes = 256;

/// Builds a vector a component at a time.
Value gather(Builder& b, uint32_t count, const auto& component) {
  std::array<Value, kMaxComponents> components{};
  for (uint32_t n = 0; n < count; ++n) components[n] = component(n);
  return b.vec({components.data(), count});
}

}  // namespace

Value Lowering::user_data(UserData content, uint32_t index) {
  const std::optional<uint32_t> sgpr = abi_.user_sgpr(content, index);
  if (!sgpr) internal_error("the lowering needs a user SGPR that was not planned");
  return argument(LowOp::ScalarArgument, *sgpr);
}

Value Lowering::pointer(Value low_half) { return b.vec(std::array{low_half, b.word(pipeline_.state.pointer_high)}); }

/// A descriptor gives a plain address bounds, and lets each lane have its own offset.
Value Lowering::raw_buffer(Value address, uint32_t bytes) {
  const Value low = b.extract(address, 0);
  const Value high = b.alu(Op::And, b.extract(address, 1), b.word(reg::buffer::kBaseAddressHi.bits.mask()));
  return b.vec(std::array{low, high, b.word(bytes), b.word(pipeline_.registers.buffer_descriptor(0, 0, 0)[3])});
}

Value Lowering::descriptor(Value binding, Value element) {
  const Inst& inst = old[binding];
  const object::DescriptorSlot& slot = pipeline_.layout.find(inst.get(field::kSet), inst.get(field::kBinding));
  const auto kind = inst.get<DescriptorKind>(field::kDescriptorKind);
  const auto immutable = pipeline_.layout.immutable_samplers.find({slot.set, slot.binding});
  if (kind == DescriptorKind::Sampler && immutable != pipeline_.layout.immutable_samplers.end())
    return gather(b, 4, [&](uint32_t n) { return b.word(immutable->second.at(n)); });
  Value base = kNone;
  if (is_dynamic(slot.kind)) {
    base = user_data(pipeline_.layout.has_dynamic_buffer_table ? UserData::DynamicBufferTable
                                                               : UserData::PushConstantPointer);
  } else if (abi_.user_sgpr(UserData::DescriptorSet, slot.set)) {
    base = user_data(UserData::DescriptorSet, slot.set);
  } else {
    const Value table = pointer(user_data(UserData::DescriptorSetTable));
    base = b.emit(LowOp::LoadScalar, k32, {table, b.word(0)}, field::kOffset(4 * slot.set));
  }
  if (slot.kind == object::DescriptorKind::InlineUniformBlock)
    return raw_buffer(pointer(b.alu(Op::IAdd, base, b.word(slot.offset))), slot.count);
  const uint32_t offset = slot.offset + (kind == DescriptorKind::Sampler ? slot.sampler_offset : 0);
  base = pointer(base);
  return b.emit(LowOp::LoadDescriptor, k32.vector(kind == DescriptorKind::Image ? 8 : 4),
                {base, b.alu(Op::IMul, element, b.word(slot.stride))}, field::kOffset(offset));
}

Value Lowering::lower_descriptor(Value value) {
  const Value element = map_arg(value, 0);
  if (b.function().is_constant(element)) return descriptor(value, element);
  // The source promises that all lanes agree; where it does not, each use loads the descriptor for itself.
  return descriptor(value, b.emit(Op::ReadFirst, k32, {element}));
}

/// A read-only load is taken apart, so that equal words are shared and unused ones die. Selection joins what is left.
Value Lowering::load_words(Value buffer, Value load, Value offset) {
  uint32_t first = old[load].get(field::kOffset);
  if (b.function().is_constant(offset)) {
    first += static_cast<uint32_t>(b.function()[offset].imm);
    offset = b.word(0);
  }
  const Type type = old.type(load);
  return gather(b, type.components, [&](uint32_t n) {
    const uint64_t fields = field::kOffset(first + 4 * n) | field::kAlign(type.bits / 16);
    return b.emit(Op::LoadBuffer, type.scalar(), {buffer, offset}, fields, flag::kReadOnly);
  });
}

Value Lowering::push_word(uint32_t offset) {
  if (abi_.user_sgpr(UserData::PushConstant, offset / 4)) return user_data(UserData::PushConstant, offset / 4);
  return b.emit(LowOp::LoadScalar, k32, {pointer(user_data(UserData::PushConstantPointer)), b.word(0)},
                field::kOffset(offset));
}

Value Lowering::lower_push_load(Value load) {
  const Value offset = old.arg(load, 0);
  const uint64_t first = old[offset].imm + old[load].get(field::kOffset);
  if (old.is_constant(offset) && first + old.type(load).bytes() <= kMaxPushBytes) {
    return gather(b, old.type(load).components,
                  [&](uint32_t n) { return push_word(static_cast<uint32_t>(first) + 4 * n); });
  }
  const uint32_t bytes = (pipeline_.layout.push_constant_bytes + 3) / 4 * 4;
  const Value block = raw_buffer(pointer(user_data(UserData::PushConstantPointer)), bytes);
  return load_words(block, load, map(offset));
}

Value Lowering::lower_constant_load(Value load) {
  const auto bytes = static_cast<uint32_t>(4 * shader_.constant_data.size());
  const Value data = raw_buffer(b.emit(LowOp::ConstantAddress, k32.vector(2)), bytes);
  return load_words(data, load, map_arg(load, 0));
}

/// In a shader that writes no memory, all is read-only that does not ask to see the writes of others.
uint8_t Lowering::read_only_flag(Value load) const {
  const bool unchanging = !abi_.usage.writes_memory && !old[load].get<bool>(field::kCoherent);
  return old[load].is_pure() || unchanging ? flag::kReadOnly : 0;
}

Value Lowering::lower_buffer_load(Value load) {
  return read_only_flag(load) != 0 ? load_words(map_arg(load, 0), load, map_arg(load, 1)) : copy(load);
}

/// A boolean is kept as a word. The index is clamped, since scratch has no bounds of its own.
Value Lowering::lower_variable_access(Value access) {
  const uint32_t number = old[access].get(field::kVariable);
  const Variable& variable = shader_.variables.at(number);
  const bool is_boolean = variable.element.bits == 1;
  const Type stored = is_boolean ? k32.vector(variable.element.components) : variable.element;
  const uint32_t stride = (stored.bytes() + 3) / 4 * 4;
  variable_offsets_.resize(shader_.variables.size(), kUnplaced);
  if (variable_offsets_[number] == kUnplaced) {
    if (private_bytes_ + uint64_t{stride} * variable.count > kMaxPrivateBytes) {
      bad_input("private variables take more than the limit of " + std::to_string(kMaxPrivateBytes) + " bytes");
    }
    variable_offsets_[number] = private_bytes_;
    private_bytes_ += stride * variable.count;
  }
  const Value offset = b.alu(Op::IMul, b.alu(Op::UMin, map_arg(access, 0), b.word(variable.count - 1)), b.word(stride));
  const uint64_t fields = field::kOffset(variable_offsets_[number]);
  if (old.op(access) == Op::LoadVar) {
    const Value words = b.emit(LowOp::LoadScratch, stored, {offset}, fields);
    if (!is_boolean) return words;
    return gather(b, stored.components, [&](uint32_t n) { return b.alu(Op::INe, b.extract(words, n), b.word(0)); });
  }
  const Value data = map_arg(access, 1);
  const auto as_word = [&](uint32_t n) { return b.alu(Op::Select, b.extract(data, n), b.word(1), b.word(0)); };
  return b.emit(LowOp::StoreScratch, kVoid, {offset, is_boolean ? gather(b, stored.components, as_word) : data},
                fields);
}

}  // namespace kiln::amd
