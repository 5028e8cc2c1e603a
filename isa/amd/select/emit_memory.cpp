// Emits loads, stores and atomics on buffers, scratch, addresses and images, and exports.
#include <algorithm>
#include <bit>
#include <utility>

#include "isa/amd/encoding/instruction.h"
#include "isa/amd/select/memory_table.h"
#include "isa/amd/select/selector.h"

namespace kiln::amd {

using namespace ir;
using namespace memory;

Instr& Selector::describe_access(Instr& instr, Value access) const {
  const Inst& inst = function_[access];
  if (inst.is_pure()) instr.marks |= mark::kReadOnly;
  if (inst.get<bool>(field::kCoherent)) instr.scope = Scope::Device;
  return instr;
}

void Selector::emit_scalar_load(Opcode opcode, Words results, Operand source, Address address) {
  Operand offset = address.base == kNone ? Operand::fixed(enc::code::kNull) : in_bank(word(address.base), Bank::Scalar);
  if (!program_.chip->smem_offsets.contains(address.offset)) {
    const Operand far = Operand::constant(std::exchange(address.offset, 0));
    offset = offset.is_temp() ? compute(s_add_i32, {offset, far}) : copy(far, Bank::Scalar);
  }
  Instr& load = emit(opcode, results, std::array{source, offset});
  load.immediate = static_cast<int32_t>(address.offset);
  load.marks = mark::kReadOnly;
}

/// The whole address in a VGPR. Accesses in a row share it.
Operand Selector::rebased(Address address) {
  const Operand base = address.base == kNone ? Operand::constant(0) : word(address.base);
  if (address.offset == 0) return in_bank(base, Bank::Vector);
  if (rebased_.block != block_ || rebased_.epoch != exec_epoch_ || rebased_.from != address)
    rebased_ = {address, compute(v_add_nc_u32, {Operand::constant(address.offset), base}), block_, exec_epoch_};
  return rebased_.address;
}

Selector::BufferAddress Selector::buffer_address(Value descriptor, Address address, bool indexed) {
  const auto limit = static_cast<uint32_t>(program_.chip->buffer_offsets.max);
  Operand far = Operand::constant(address.offset & ~limit);
  Operand vector;
  Operand scalar = Operand::constant(0);
  if (address.base != kNone && indexed) {
    vector = in_vgpr(address.base);
  } else if (address.base != kNone && !plan_.is_scalar(address.base)) {
    // The base may be negative, and the scalar offset would not wrap.
    vector = rebased({address.base, std::exchange(far.id, 0)});
  } else if (address.base != kNone) {
    scalar = in_bank(word(address.base), Bank::Scalar);
  }
  if (far.id != 0) scalar = scalar.is_temp() ? compute(s_add_i32, {scalar, far}) : in_bank(far, Bank::Scalar);
  const uint16_t marks = vector.is_none() ? 0 : indexed ? mark::kIndexInVgpr : mark::kOffsetInVgpr;
  return {{vector, tuple(descriptor), scalar}, address.offset & limit, marks};
}

Selector::BufferAddress Selector::buffer_address(Value access, uint32_t skipped_bytes) {
  const Op op = function_.op(access);
  const bool indexed = op != Op::LoadBuffer && op != Op::StoreBuffer && op != Op::AtomicBuffer;
  Address address =
      indexed ? Address{function_.arg(access, 1), function_[access].get(field::kOffset)} : plan_.address(access);
  address.offset += skipped_bytes;
  return buffer_address(function_.arg(access, 0), address, indexed);
}

Instr& Selector::emit_buffer_instruction(Opcode opcode, Words results, const BufferAddress& address) {
  Instr& instr = emit(opcode, results, address.sources.all());
  instr.immediate = static_cast<int32_t>(address.offset);
  instr.marks = address.marks;
  return instr;
}

/// The first load to be reached does them all, and so does the last store.
void Selector::emit_batch(Value member) {
  const Batch& batch = plan_.batches[plan_.facts[member].detail - 1];
  const Op op = function_.op(member);
  const bool stores = has(op, trait::kEffect);
  if (stores ? member != batch.last : bindings_[member].first != 0) return;
  OperandList data;
  for (uint32_t n = 0; stores && n < batch.words; ++n) data.add(word(function_.args(batch.members[n]).back()));
  OperandList results = new_group(plan_.facts[member].bank, stores ? 0 : batch.words);
  if (op == Op::LoadShared || op == Op::StoreShared) {
    emit_shared_batch(batch, data.all(), results.all());
  } else if (!stores && plan_.is_scalar(member)) {
    const Opcode opcode =
        (op == LowOp::LoadScalar ? kPointerLoads : kScalarBufferLoads).at(std::countr_zero(batch.words));
    emit_scalar_load(opcode, results.all(), tuple(function_.arg(member, 0)), batch.address);
  } else if (op == Op::LoadGlobal || op == Op::StoreGlobal) {
    const Opcode opcode = sized(stores ? kGlobalStores : kGlobalLoads, 32, batch.words);
    describe_access(emit_global(opcode, member, batch.address.offset, data.all(), results.all()), member);
  } else {
    BufferAddress address = buffer_address(function_.arg(member, 0), batch.address, op == LowOp::LoadRecord);
    add_group(address.sources, data.all(), Bank::Vector);
    const Opcode opcode = sized(stores ? kBufferStores : kBufferLoads, 32, batch.words);
    describe_access(emit_buffer_instruction(opcode, results.all(), address), member);
  }
  for (uint32_t n = 0; n < results.size(); ++n) {
    if (batch.members[n] != kNone) bind(batch.members[n], results[n]);
  }
}

void Selector::emit_buffer_access(Value access) {
  const bool stores = function_.op(access) != Op::LoadBuffer;
  const Value data = stores ? function_.arg(access, 2) : access;
  OperandList loaded;
  for (uint32_t done = 0; done < word_count(data); done += 4) {
    const uint32_t count = std::min(word_count(data) - done, 4U);
    BufferAddress address = buffer_address(access, 4 * done);
    if (stores) add_group(address.sources, words_of(data, done, count).all(), Bank::Vector);
    const OperandList results = new_group(Bank::Vector, stores ? 0 : count);
    const Opcode opcode = sized(stores ? kBufferStores : kBufferLoads, function_.type(data).bits, count);
    describe_access(emit_buffer_instruction(opcode, results.all(), address), access);
    loaded.append(results.all());
  }
  bind(access, loaded.all());
}

void Selector::emit_formatted_access(Value access) {
  BufferAddress address = buffer_address(access);
  if (function_.op(access) == LowOp::StoreFormatted) {
    const Value data = function_.arg(access, 2);
    add_group(address.sources, words_of(data).all(), Bank::Vector);
    describe_access(emit_buffer_instruction(kFormatStores.at(word_count(data) - 1), {}, address), access);
    return;
  }
  const auto format = function_[access].get<uint8_t>(low_field::kFormat);
  const OperandList results = new_group(Bank::Vector, word_count(access));
  const Opcode opcode = (format == 0 ? kFormatLoads : kTypedLoads).at(results.size() - 1);
  describe_access(emit_buffer_instruction(opcode, results.all(), address), access).buffer_format = format;
  bind(access, results.all());
}

/// A buffer or image atomic returns into its data registers, so if the result is wanted they are copies. Returns the
/// results.
OperandList Selector::atomic_data(Value access, Words data, OperandList& sources) {
  if (plan_.facts[access].uses == 0) {
    add_group(sources, data, Bank::Vector);
    return {};
  }
  OperandList copies;
  for (const Operand& part : data) copies.add(copy(part, Bank::Vector));
  add_group(sources, copies.all(), Bank::Vector);
  OperandList results = new_group(Bank::Vector, static_cast<uint32_t>(data.size()));
  bind(access, results.all());
  return results;
}

void Selector::emit_buffer_atomic(Value access) {
  BufferAddress address = buffer_address(access);
  OperandList data = words_of(function_.arg(access, 2));
  data.append(words_of(function_.arg(access, 3)).all());
  const OperandList results = atomic_data(access, data.all(), address.sources);
  const Opcode opcode = atomic_opcodes(function_[access]).buffer;
  emit_buffer_instruction(opcode, results.all(), address);
}

void Selector::emit_scratch_access(Value access) {
  const bool stores = function_.op(access) == LowOp::StoreScratch;
  const Value data = stores ? function_.arg(access, 1) : access;
  const Address address = plan_.address(access);
  const auto limit = static_cast<uint32_t>(program_.chip->global_offsets.max);
  OperandList loaded;
  for (uint32_t done = 0; done < word_count(data); done += 4) {
    const uint32_t count = std::min(word_count(data) - done, 4U);
    const uint32_t offset = address.offset + 4 * done;
    const Operand far = Operand::constant(offset & ~limit);
    Operand base = address.base == kNone ? Operand{} : word(address.base);
    if (base.is_temp() && far.id != 0)
      base = compute(base.bank == Bank::Vector ? v_add_nc_u32 : s_add_i32, {far, base});
    if (base.is_constant() || (base.is_none() && (far.id != 0 || program_.chip->has(enc::Feature::FlatScratchSgprs))))
      base = in_bank(Operand::constant(base.id + far.id), Bank::Scalar);
    OperandList sources = base.bank == Bank::Vector ? OperandList{base, {}} : OperandList{{}, base};
    if (stores) add_group(sources, words_of(data, done, count).all(), Bank::Vector);
    const OperandList results = new_group(Bank::Vector, stores ? 0 : count);
    const Opcode opcode = sized(stores ? kScratchStores : kScratchLoads, function_.type(data).bits, count);
    emit(opcode, results.all(), sources.all()).immediate = static_cast<int32_t>(offset & limit);
    loaded.append(results.all());
  }
  bind(access, loaded.all());
}

/// A uniform address stays in SGPRs, with a VGPR for what the offset field cannot hold.
Instr& Selector::emit_global(Opcode opcode, Value access, uint32_t offset, Words data, Words results) {
  const auto limit = static_cast<uint32_t>(program_.chip->global_offsets.max);
  const Operand far = Operand::constant(offset & ~limit);
  const Value pointer = function_.arg(access, 0);
  const std::optional<SplitPointer> parts = split_pointer(plan_, access);
  OperandList address = parts ? OperandList{word(parts->base_low), word(parts->base_high)} : words_of(pointer);
  OperandList sources;
  if (parts || plan_.is_scalar(pointer)) {
    sources.add(in_bank(parts ? word(parts->offset) : far, Bank::Vector));
    add_group(sources, address.all(), Bank::Scalar);
  } else {
    if (far.id != 0) {
      address[0] = compute(v_add_nc_u32, {far, address[0]});
      const Operand carry = compute(v_cmp_lt_u32, {address[0], far});
      address[1] = compute(v_add_nc_u32,
                           {address[1], compute(v_cndmask_b32, {Operand::constant(0), Operand::constant(1), carry})});
    }
    add_group(sources, address.all(), Bank::Vector);
    sources.add({});
  }
  add_group(sources, data, Bank::Vector);
  Instr& instr = emit(opcode, results, sources.all());
  instr.immediate = static_cast<int32_t>(offset & limit);
  return instr;
}

void Selector::emit_global_access(Value access) {
  const Inst& inst = function_[access];
  const bool loads = inst.op == Op::LoadGlobal;
  const Value data = loads ? access : function_.arg(access, 1);
  OperandList words = words_of(loads ? kNone : data);
  if (inst.op == Op::AtomicGlobal) words.append(words_of(function_.arg(access, 2)).all());

  const OperandList results = new_group(Bank::Vector, plan_.facts[access].uses != 0 ? word_count(access) : 0);
  const bool atomic = inst.op == Op::AtomicGlobal;
  const Opcode opcode = atomic
                            ? atomic_opcodes(inst).global
                            : sized(loads ? kGlobalLoads : kGlobalStores, function_.type(data).bits, word_count(data));
  Instr& instr = emit_global(opcode, access, inst.get(field::kOffset), words.all(), results.all());
  if (!atomic) describe_access(instr, access);
  bind(access, results.all());
}

void Selector::emit_image(Value access) {
  const Inst& inst = function_[access];
  const std::span<const Value> args = function_.args(access);
  // Where there are more addresses than fields, the last field names all the rest.
  const size_t fields = program_.chip->max_scattered_addresses;
  const size_t scattered = args.size() - 3 <= fields ? args.size() - 3 : fields - 1;
  OperandList addresses;
  OperandList rest;
  for (Value address : args.subspan(3, scattered)) addresses.add(in_vgpr(address));
  for (Value address : args.subspan(3 + scattered)) rest.add(word(address));
  OperandList sources{tuple(args[0]), args[1] == kNone ? Operand{} : tuple(args[1])};
  OperandList results;
  if (inst.op == LowOp::ImageUpdate) {
    results = atomic_data(access, words_of(args[2]).all(), sources);
  } else if (inst.op == LowOp::ImageWrite) {
    add_group(sources, words_of(args[2]).all(), Bank::Vector);
  } else {
    sources.add({});
    results = new_group(Bank::Vector, word_count(access));
    bind(access, results.all());
  }
  sources.append(addresses.all());
  add_group(sources, rest.all(), Bank::Vector);
  Instr& instr = emit(inst.get<Opcode>(low_field::kOpcode), results.all(), sources.all());
  describe_access(instr, access);
  instr.image_channels = inst.get<uint8_t>(low_field::kChannels);
  instr.image_dim = inst.get<uint8_t>(low_field::kShape);
}

/// An export reads its registers late, so that overwriting one costs a wait. Hence all are filled before the first.
void Selector::emit_exports() {
  gathered_.clear();
  for (Value exported : pending_exports_) {
    program_.current_line = function_[exported].line;
    for (Value channel : function_.args(exported)) gathered_.push_back(channel == kNone ? Operand{} : in_vgpr(channel));
  }
  for (size_t n = 0; n < pending_exports_.size(); ++n) {
    // The two sources of a blend stay one instruction until the code is laid out, so that nothing gets between them.
    const bool is_blend_pair =
        function_[pending_exports_[n]].get(low_field::kExportTarget) == enc::target::kDualSource0;
    const std::span channels = std::span(gathered_).subspan(4 * n, is_blend_pair ? 8 : 4);
    Operand pixels;
    if (is_blend_pair) {
      interleave_blend_sources(channels, pixels);
      ++n;
    }
    const Inst& inst = function_[pending_exports_[n]];
    OperandList sources;
    sources.append(channels);
    if (!pixels.is_none()) sources.add(pixels);
    Instr& instr =
        pixels.is_none() ? emit(Opcode::exp, {}, sources.all()) : emit(Pseudo::MaskedExport, {}, sources.all());
    instr.immediate = inst.get<int32_t>(low_field::kExportTarget);
    instr.marks = (inst.get<bool>(low_field::kDone) ? mark::kDone : 0) |
                  (inst.get<bool>(low_field::kCompressed) ? mark::kCompressed : 0);
  }
  pending_exports_.clear();
}

}  // namespace kiln::amd
