// Emits loads, stores and atomics on buffers, scratch, addresses and images.
#include <algorithm>
#include <utility>

#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/addresses.h"
#include "isa/amd/select/emit.h"
#include "isa/amd/select/memory_table.h"

namespace kiln::amd {
namespace {

using namespace ir;
using namespace memory;

/// The sources, offset field and marks that address a buffer.
struct BufferAddress {
  OperandList sources;
  uint32_t offset = 0;
  uint32_t marks = 0;
};

/// `through` is the descriptor or the pointer of the access.
Scope coherent_scope(const Inst& through) {
  const bool leaves_cores = through.op == LowOp::LoadDescriptor && through.get<bool>(low_field::kFeedsTessellator);
  return leaves_cores ? Scope::System : Scope::Device;
}

Instr& describe_access(const Emission& e, Instr& instr, Value access) {
  const Inst& inst = e.function[access];
  if (inst.is_pure()) instr.marks |= mark::kReadOnly;
  if (inst.get<bool>(field::kCoherent)) instr.scope = coherent_scope(e.function[e.function.arg(access, 0)]);
  return instr;
}

/// The low half of a pointer that the driver has given in one SGPR, or kNone.
Value short_pointer(const Emission& e, Value pointer) {
  const Function& function = e.function;
  if (function.op(pointer) != Op::Vec || function.type(pointer).components != 2) return kNone;
  const bool is_in_window = function.is_constant(function.arg(pointer, 1), e.plan.pointer_high);
  return is_in_window && function.op(function.arg(pointer, 0)) == LowOp::ScalarArgument ? function.arg(pointer, 0)
                                                                                        : kNone;
}

/// A short pointer serves as the offset from the window that all of them share, which saves making a pair of it.
void emit_scalar_load(const Emission& e, Opcode opcode, Words results, Value from, Address address) {
  const bool is_fixed = address.base == kNone && e.code.chip().smem_offsets.contains(address.offset);
  if (const Value pointer = is_fixed ? short_pointer(e, from) : kNone; pointer != kNone) {
    Instr& load = e.code.emit(opcode, results, std::array{e.window, e.values.word(pointer)});
    load.immediate = static_cast<int32_t>(address.offset);
    load.marks = mark::kReadOnly | mark::kFixedAddress;
    return;
  }
  const Operand source = e.values.tuple(from);
  Operand offset = address.base == kNone ? Operand::fixed(enc::code::kNull)
                                         : e.code.in_bank(e.values.word(address.base), Bank::Scalar);
  if (!e.code.chip().smem_offsets.contains(address.offset)) {
    const Operand far = Operand::constant(std::exchange(address.offset, 0));
    offset = offset.is_temp() ? e.code.compute(s_add_i32, {offset, far}) : e.code.copy(far, Bank::Scalar);
  }
  Instr& load = e.code.emit(opcode, results, std::array{source, offset});
  load.immediate = static_cast<int32_t>(address.offset);
  load.marks = mark::kReadOnly;
}

/// Scalar loads of whole words are batches, so this one is of a byte or a half.
void emit_narrow_scalar_load(const Emission& e, Value load, const ScalarLoads& opcodes) {
  const Operand result = e.code.new_temp(Bank::Scalar);
  emit_scalar_load(e, sized(opcodes, e.function.type(load).bits, 1), {&result, 1}, e.function.arg(load, 0),
                   address_of(e.plan, load));
  e.values.bind(load, result);
}

BufferAddress buffer_address(const Emission& e, Value descriptor, Address address, bool indexed) {
  const auto limit = static_cast<uint32_t>(e.code.chip().buffer_offsets.max);
  Operand far = Operand::constant(address.offset & ~limit);
  Operand vector;
  Operand scalar = Operand::constant(0);
  if (address.base != kNone && indexed) {
    vector = e.values.in_vgpr(address.base);
  } else if (address.base != kNone && !e.plan.is_scalar(address.base)) {
    // The base may be negative, and the scalar offset would not wrap.
    vector = e.addresses.in_vgpr({address.base, std::exchange(far.id, 0)});
  } else if (address.base != kNone) {
    scalar = e.code.in_bank(e.values.word(address.base), Bank::Scalar);
  }
  if (far.id != 0)
    scalar = scalar.is_temp() ? e.code.compute(s_add_i32, {scalar, far}) : e.code.in_bank(far, Bank::Scalar);
  const uint16_t marks = vector.is_none() ? 0 : indexed ? mark::kIndexInVgpr : mark::kOffsetInVgpr;
  return {{vector, e.values.tuple(descriptor), scalar}, address.offset & limit, marks};
}

BufferAddress buffer_address(const Emission& e, Value access, uint32_t skipped_bytes = 0) {
  const bool indexed = !has(e.function.op(access), trait::kBufferAccess);
  Address address = indexed ? record_address(e.function, access) : address_of(e.plan, access);
  address.offset += skipped_bytes;
  return buffer_address(e, e.function.arg(access, 0), address, indexed);
}

Instr& emit_buffer_instruction(const Emission& e, Value access, Opcode opcode, Words results,
                               const BufferAddress& address) {
  Instr& instr = e.code.emit(opcode, results, address.sources.all());
  instr.immediate = static_cast<int32_t>(address.offset);
  instr.marks = address.marks;
  if (!instr.info().has(enc::kAtomic)) describe_access(e, instr, access);
  repeat_for_each_descriptor(e, access);
  return *e.code.last_in_block();
}

/// A buffer or image atomic returns into its data registers, so if the result is wanted they are copies. Returns the
/// results.
OperandList atomic_data(const Emission& e, Value access, Words data, OperandList& sources) {
  if (e.plan.placement[access].uses == 0) {
    e.code.add_group(sources, data, Bank::Vector);
    return {};
  }
  OperandList copies;
  for (const Operand& part : data) copies.add(e.code.copy(part, Bank::Vector));
  e.code.add_group(sources, copies.all(), Bank::Vector);
  OperandList results = e.code.new_group(Bank::Vector, static_cast<uint32_t>(data.size()));
  e.values.bind(access, results.all());
  return results;
}

/// A uniform address stays in SGPRs, with a VGPR for what the offset field cannot hold.
Instr& emit_global(const Emission& e, Opcode opcode, Value access, uint32_t offset, Words data, Words results) {
  const auto limit = static_cast<uint32_t>(e.code.chip().global_offsets.max);
  const Operand far = Operand::constant(offset & ~limit);
  const Value pointer = e.function.arg(access, 0);
  const std::optional<SplitPointer> parts = split_pointer(e.plan, access);
  OperandList address =
      parts ? OperandList{e.values.word(parts->base_low), e.values.word(parts->base_high)} : e.values.words_of(pointer);
  OperandList sources;
  if (parts || e.plan.is_scalar(pointer)) {
    sources.add(e.code.in_bank(parts ? e.values.word(parts->offset) : far, Bank::Vector));
    e.code.add_group(sources, address.all(), Bank::Scalar);
  } else {
    if (far.id != 0) {
      address[0] = e.code.compute(v_add_nc_u32, {far, address[0]});
      const Operand carry = e.code.compute(v_cmp_lt_u32, {address[0], far});
      const Operand carried = e.code.compute(v_cndmask_b32, {Operand::constant(0), Operand::constant(1), carry});
      address[1] = e.code.compute(v_add_nc_u32, {address[1], carried});
    }
    e.code.add_group(sources, address.all(), Bank::Vector);
    sources.add({});
  }
  e.code.add_group(sources, data, Bank::Vector);
  Instr& instr = e.code.emit(opcode, results, sources.all());
  instr.immediate = static_cast<int32_t>(offset & limit);
  return instr;
}

}  // namespace

/// The first load to be reached does them all, and so does the last store.
void emit_batch(const Emission& e, Value member) {
  const Batch& batch = e.plan.batches[e.plan.facts[member].batch - 1];
  const Op op = e.function.op(member);
  const bool stores = has(op, trait::kEffect);
  if (stores ? member != batch.last : e.values.has_words(member)) return;
  OperandList data;
  while (stores && data.size() < batch.words)
    data.append(e.values.words_of(e.function.args(batch.members[data.size()]).back()).all());
  OperandList results = e.code.new_group(e.plan.bank(member), stores ? 0 : batch.words);
  if (op == Op::LoadShared || op == Op::StoreShared) {
    emit_shared_batch(e, batch, data.all(), results.all());
  } else if (!stores && e.plan.is_scalar(member)) {
    const Opcode opcode = sized(op == Op::LoadBuffer ? kScalarBufferLoads : kPointerLoads, 32, batch.words);
    emit_scalar_load(e, opcode, results.all(), e.function.arg(member, 0), batch.address);
  } else if (op == Op::LoadGlobal || op == Op::StoreGlobal) {
    const Opcode opcode = sized(stores ? kGlobalStores : kGlobalLoads, 32, batch.words);
    describe_access(e, emit_global(e, opcode, member, batch.address.offset, data.all(), results.all()), member);
  } else {
    BufferAddress address = buffer_address(e, e.function.arg(member, 0), batch.address, op == LowOp::LoadRecord);
    e.code.add_group(address.sources, data.all(), Bank::Vector);
    const Opcode opcode = sized(stores ? kBufferStores : kBufferLoads, 32, batch.words);
    emit_buffer_instruction(e, member, opcode, results.all(), address);
  }
  for (uint32_t n = 0; n < results.size(); ++n) {
    if (batch.members[n] != kNone)
      e.values.bind(batch.members[n], results.all().subspan(n, e.values.word_count(batch.members[n])));
  }
}

void emit_descriptor(const Emission& e, Value value) {
  const Operand whole = e.code.new_temp(Bank::Scalar, e.function.type(value).components);
  e.values.bind_tuple(value, whole);
  const Opcode opcode = whole.size == 8 ? s_load_dwordx8 : s_load_dwordx4;
  emit_scalar_load(e, opcode, {&whole, 1}, e.function.arg(value, 0), address_of(e.plan, value));
  if (e.function[value].get<bool>(low_field::kWithinSet)) e.code.program().code.back().marks |= mark::kWithinSet;
}

void emit_buffer_access(const Emission& e, Value access) {
  const bool stores = e.function.op(access) != Op::LoadBuffer;
  if (!stores && e.plan.is_scalar(access)) return emit_narrow_scalar_load(e, access, kScalarBufferLoads);
  const Value data = stores ? e.function.arg(access, 2) : access;
  OperandList loaded;
  for (uint32_t done = 0; done < e.values.word_count(data); done += 4) {
    const uint32_t count = std::min(e.values.word_count(data) - done, 4U);
    BufferAddress address = buffer_address(e, access, 4 * done);
    if (stores) e.code.add_group(address.sources, e.values.words_of(data, done, count).all(), Bank::Vector);
    const OperandList results = e.code.new_group(Bank::Vector, stores ? 0 : count);
    const Opcode opcode = sized(stores ? kBufferStores : kBufferLoads, e.function.type(data).bits, count);
    emit_buffer_instruction(e, access, opcode, results.all(), address);
    loaded.append(results.all());
  }
  e.values.bind(access, loaded.all());
}

void emit_formatted_access(const Emission& e, Value access) {
  BufferAddress address = buffer_address(e, access);
  if (e.function.op(access) == LowOp::StoreFormatted) {
    const Value data = e.function.arg(access, 2);
    e.code.add_group(address.sources, e.values.words_of(data).all(), Bank::Vector);
    const Opcode opcode = kFormatStores.at(e.values.word_count(data) - 1);
    emit_buffer_instruction(e, access, opcode, {}, address);
    return;
  }
  const auto format = e.function[access].get<uint8_t>(low_field::kFormat);
  const OperandList results = e.code.new_group(Bank::Vector, e.values.word_count(access));
  const Opcode opcode = (format == 0 ? kFormatLoads : kTypedLoads).at(results.size() - 1);
  emit_buffer_instruction(e, access, opcode, results.all(), address).buffer_format = format;
  e.values.bind(access, results.all());
}

void emit_buffer_atomic(const Emission& e, Value access) {
  BufferAddress address = buffer_address(e, access);
  OperandList data = e.values.words_of(e.function.arg(access, 2));
  data.append(e.values.words_of(e.function.arg(access, 3)).all());
  const OperandList results = atomic_data(e, access, data.all(), address.sources);
  const Opcode opcode = atomic_opcodes(e.function[access]).buffer;
  emit_buffer_instruction(e, access, opcode, results.all(), address);
}

void emit_scratch_access(const Emission& e, Value access) {
  const bool stores = e.function.op(access) == LowOp::StoreScratch;
  const Value data = stores ? e.function.arg(access, 1) : access;
  const Address address = address_of(e.plan, access);
  const auto limit = static_cast<uint32_t>(e.code.chip().global_offsets.max);
  OperandList loaded;
  for (uint32_t done = 0; done < e.values.word_count(data); done += 4) {
    const uint32_t count = std::min(e.values.word_count(data) - done, 4U);
    const uint32_t offset = address.offset + 4 * done;
    const Operand far = Operand::constant(offset & ~limit);
    Operand base = address.base == kNone ? Operand{} : e.values.word(address.base);
    if (base.is_temp() && far.id != 0)
      base = e.code.compute(base.bank == Bank::Vector ? v_add_nc_u32 : s_add_i32, {far, base});
    if (base.is_constant() || (base.is_none() && (far.id != 0 || e.code.chip().has(enc::Feature::FlatScratchSgprs))))
      base = e.code.in_bank(Operand::constant(base.id + far.id), Bank::Scalar);
    OperandList sources = base.bank == Bank::Vector ? OperandList{base, {}} : OperandList{{}, base};
    if (stores) e.code.add_group(sources, e.values.words_of(data, done, count).all(), Bank::Vector);
    const OperandList results = e.code.new_group(Bank::Vector, stores ? 0 : count);
    const Opcode opcode = sized(stores ? kScratchStores : kScratchLoads, e.function.type(data).bits, count);
    e.code.emit(opcode, results.all(), sources.all()).immediate = static_cast<int32_t>(offset & limit);
    loaded.append(results.all());
  }
  e.values.bind(access, loaded.all());
}

void emit_global_access(const Emission& e, Value access) {
  const Inst& inst = e.function[access];
  const bool loads = inst.op == Op::LoadGlobal;
  if (loads && e.plan.is_scalar(access)) return emit_narrow_scalar_load(e, access, kPointerLoads);
  const Value data = loads ? access : e.function.arg(access, 1);
  OperandList words = e.values.words_of(loads ? kNone : data);
  if (inst.op == Op::AtomicGlobal) words.append(e.values.words_of(e.function.arg(access, 2)).all());

  const OperandList results =
      e.code.new_group(Bank::Vector, e.plan.placement[access].uses != 0 ? e.values.word_count(access) : 0);
  const bool atomic = inst.op == Op::AtomicGlobal;
  const Opcode opcode =
      atomic ? atomic_opcodes(inst).global
             : sized(loads ? kGlobalLoads : kGlobalStores, e.function.type(data).bits, e.values.word_count(data));
  Instr& instr = emit_global(e, opcode, access, inst.get(field::kOffset), words.all(), results.all());
  if (!atomic) describe_access(e, instr, access);
  e.values.bind(access, results.all());
}

void emit_image(const Emission& e, Value access) {
  const Inst& inst = e.function[access];
  const std::span<const Value> args = e.function.args(access);
  // Where there are more addresses than fields, the last field names all the rest.
  const size_t fields = e.code.chip().max_scattered_addresses;
  const size_t scattered = args.size() - 3 <= fields ? args.size() - 3 : fields - 1;
  OperandList addresses;
  OperandList rest;
  for (Value address : args.subspan(3, scattered)) addresses.add(e.values.in_vgpr(address));
  for (Value address : args.subspan(3 + scattered)) rest.add(e.values.word(address));
  OperandList sources{e.values.tuple(args[0]), args[1] == kNone ? Operand{} : e.values.tuple(args[1])};
  OperandList results;
  if (inst.op == LowOp::ImageUpdate) {
    results = atomic_data(e, access, e.values.words_of(args[2]).all(), sources);
  } else if (inst.op == LowOp::ImageWrite) {
    e.code.add_group(sources, e.values.words_of(args[2]).all(), Bank::Vector);
  } else {
    sources.add({});
    const uint32_t channels = e.values.word_count(access);
    results = e.code.new_group(Bank::Vector, inst.get<bool>(low_field::kHalves) ? (channels + 1) / 2 : channels);
    e.values.bind(access, results.all());
  }
  sources.append(addresses.all());
  e.code.add_group(sources, rest.all(), Bank::Vector);
  Instr& instr = e.code.emit(inst.get<Opcode>(low_field::kOpcode), results.all(), sources.all());
  describe_access(e, instr, access);
  instr.image_channels = inst.get<uint8_t>(low_field::kChannels);
  if (inst.get<bool>(low_field::kHalves)) instr.marks |= mark::kCompressed;
  instr.image_dim = inst.get<uint8_t>(low_field::kShape);
  repeat_for_each_descriptor(e, access);
}

}  // namespace kiln::amd
