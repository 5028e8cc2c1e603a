// Emits loads, stores and atomics of every address space, image instructions, barriers and exports.
#include <algorithm>
#include <bit>
#include <utility>

#include "isa/encoding/instruction.h"
#include "isa/select/selector.h"

namespace kiln::isa {
namespace {

using namespace ir;
using enum Opcode;

/// For a byte, a half, and one to four words.
using BySize = std::array<Opcode, 6>;
constexpr BySize kBufferLoads{buffer_load_ubyte,   buffer_load_ushort,  buffer_load_dword,
                              buffer_load_dwordx2, buffer_load_dwordx3, buffer_load_dwordx4};
constexpr BySize kBufferStores{buffer_store_byte,    buffer_store_short,   buffer_store_dword,
                               buffer_store_dwordx2, buffer_store_dwordx3, buffer_store_dwordx4};
constexpr BySize kScratchLoads{scratch_load_ubyte,   scratch_load_ushort,  scratch_load_dword,
                               scratch_load_dwordx2, scratch_load_dwordx3, scratch_load_dwordx4};
constexpr BySize kScratchStores{scratch_store_byte,    scratch_store_short,   scratch_store_dword,
                                scratch_store_dwordx2, scratch_store_dwordx3, scratch_store_dwordx4};
constexpr BySize kGlobalLoads{global_load_ubyte,   global_load_ushort,  global_load_dword,
                              global_load_dwordx2, global_load_dwordx3, global_load_dwordx4};
constexpr BySize kGlobalStores{global_store_byte,    global_store_short,   global_store_dword,
                               global_store_dwordx2, global_store_dwordx3, global_store_dwordx4};
constexpr BySize kSharedLoads{ds_read_u8, ds_read_u16, ds_read_b32, ds_read_b64, ds_read_b96, ds_read_b128};
constexpr BySize kSharedStores{ds_write_b8, ds_write_b16, ds_write_b32, ds_write_b64, ds_write_b96, ds_write_b128};

Opcode sized(const BySize& opcodes, uint32_t bits, uint32_t words) {
  return opcodes.at(bits < 32 ? bits / 16 : 1 + words);
}

// By the logarithm of the word count.
constexpr std::array kPointerLoads{s_load_dword, s_load_dwordx2, s_load_dwordx4, s_load_dwordx8, s_load_dwordx16};
constexpr std::array kScalarBufferLoads{s_buffer_load_dword, s_buffer_load_dwordx2, s_buffer_load_dwordx4,
                                        s_buffer_load_dwordx8, s_buffer_load_dwordx16};

// By the channel count.
constexpr std::array kTypedLoads{tbuffer_load_format_x, tbuffer_load_format_xy, tbuffer_load_format_xyz,
                                 tbuffer_load_format_xyzw};
constexpr std::array kFormatLoads{buffer_load_format_x, buffer_load_format_xy, buffer_load_format_xyz,
                                  buffer_load_format_xyzw};
constexpr std::array kFormatStores{buffer_store_format_x, buffer_store_format_xy, buffer_store_format_xyz,
                                   buffer_store_format_xyzw};

struct AtomicOpcodes {
  Opcode buffer;
  Opcode global;
  Opcode shared;
  Opcode shared_returning;
};
/// By ir::Atomic, on 32 and on 64 bits.
constexpr std::array<std::array<AtomicOpcodes, 2>, kAtomicNames.size()> kAtomics{{
    {{{buffer_atomic_add, global_atomic_add, ds_add_u32, ds_add_rtn_u32},
      {buffer_atomic_add_x2, global_atomic_add_x2, ds_add_u64, ds_add_rtn_u64}}},
    {{{buffer_atomic_sub, global_atomic_sub, ds_sub_u32, ds_sub_rtn_u32},
      {buffer_atomic_sub_x2, global_atomic_sub_x2, ds_sub_u64, ds_sub_rtn_u64}}},
    {{{buffer_atomic_smin, global_atomic_smin, ds_min_i32, ds_min_rtn_i32},
      {buffer_atomic_smin_x2, global_atomic_smin_x2, ds_min_i64, ds_min_rtn_i64}}},
    {{{buffer_atomic_umin, global_atomic_umin, ds_min_u32, ds_min_rtn_u32},
      {buffer_atomic_umin_x2, global_atomic_umin_x2, ds_min_u64, ds_min_rtn_u64}}},
    {{{buffer_atomic_smax, global_atomic_smax, ds_max_i32, ds_max_rtn_i32},
      {buffer_atomic_smax_x2, global_atomic_smax_x2, ds_max_i64, ds_max_rtn_i64}}},
    {{{buffer_atomic_umax, global_atomic_umax, ds_max_u32, ds_max_rtn_u32},
      {buffer_atomic_umax_x2, global_atomic_umax_x2, ds_max_u64, ds_max_rtn_u64}}},
    {{{buffer_atomic_and, global_atomic_and, ds_and_b32, ds_and_rtn_b32},
      {buffer_atomic_and_x2, global_atomic_and_x2, ds_and_b64, ds_and_rtn_b64}}},
    {{{buffer_atomic_or, global_atomic_or, ds_or_b32, ds_or_rtn_b32},
      {buffer_atomic_or_x2, global_atomic_or_x2, ds_or_b64, ds_or_rtn_b64}}},
    {{{buffer_atomic_xor, global_atomic_xor, ds_xor_b32, ds_xor_rtn_b32},
      {buffer_atomic_xor_x2, global_atomic_xor_x2, ds_xor_b64, ds_xor_rtn_b64}}},
    {{{buffer_atomic_swap, global_atomic_swap, ds_write_b32, ds_wrxchg_rtn_b32},
      {buffer_atomic_swap_x2, global_atomic_swap_x2, ds_write_b64, ds_wrxchg_rtn_b64}}},
    {{{buffer_atomic_cmpswap, global_atomic_cmpswap, ds_cmpst_b32, ds_cmpst_rtn_b32},
      {buffer_atomic_cmpswap_x2, global_atomic_cmpswap_x2, ds_cmpst_b64, ds_cmpst_rtn_b64}}},
    {{{buffer_atomic_fmin, global_atomic_fmin, ds_min_f32, ds_min_rtn_f32},
      {buffer_atomic_fmin_x2, global_atomic_fmin_x2, ds_min_f64, ds_min_rtn_f64}}},
    {{{buffer_atomic_fmax, global_atomic_fmax, ds_max_f32, ds_max_rtn_f32},
      {buffer_atomic_fmax_x2, global_atomic_fmax_x2, ds_max_f64, ds_max_rtn_f64}}},
}};

const AtomicOpcodes& atomic_opcodes(const Inst& inst) {
  return kAtomics.at(inst.get(field::kAtomic))[inst.type == k64 ? 1 : 0];
}

void append(OperandList& list, std::span<const Operand> more) {
  for (const Operand& operand : more) list.add(operand);
}

}  // namespace

uint16_t Selector::cache_marks(Value access) const {
  const Inst& inst = function_[access];
  const uint16_t marks = inst.is_pure() ? mark::kReadOnly : 0;
  if (!inst.get<bool>(field::kCoherent)) return marks;
  return marks | (has(inst.op, trait::kLoad) ? mark::kGlc | mark::kDlc : mark::kGlc);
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

Selector::BufferAddress Selector::buffer_address(Value descriptor, Address address, bool indexed) {
  const auto limit = static_cast<uint32_t>(program_.chip->buffer_offsets.max);
  const Operand far = Operand::constant(address.offset & ~limit);
  Operand vector;
  Operand scalar = Operand::constant(0);
  if (address.base != kNone && (indexed || !plan_.is_scalar(address.base))) {
    vector = in_vgpr(address.base);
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

Instr& Selector::emit_buffer_instruction(Opcode opcode, Words results, const BufferAddress& address, uint16_t marks) {
  Instr& instr = emit(opcode, results, address.sources.all());
  instr.immediate = static_cast<int32_t>(address.offset);
  instr.marks = address.marks | marks;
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
    const Opcode opcode = (op == Op::LoadScalar ? kPointerLoads : kScalarBufferLoads).at(std::countr_zero(batch.words));
    emit_scalar_load(opcode, results.all(), tuple(function_.arg(member, 0)), batch.address);
  } else {
    BufferAddress address = buffer_address(function_.arg(member, 0), batch.address, op == Op::LoadRecord);
    add_group(address.sources, data.all(), Bank::Vector);
    emit_buffer_instruction(sized(stores ? kBufferStores : kBufferLoads, 32, batch.words), results.all(), address,
                            cache_marks(member));
  }
  for (uint32_t n = 0; n < results.size(); ++n) {
    if (batch.members[n] != kNone) bind(batch.members[n], results[n]);
  }
}

void Selector::emit_shared_batch(const Batch& batch, Words data, Words results) {
  Address address = batch.address;
  OperandList sources;
  if (batch.stride == 0) {
    sources.add(shared_base(address, 0));
    add_group(sources, data, Bank::Vector);
    emit(sized(data.empty() ? kSharedLoads : kSharedStores, 32, batch.words), results, sources.all()).immediate =
        static_cast<int32_t>(address.offset);
    return;
  }
  const bool by_rows = pairs_by_rows(address.offset, batch.stride);
  const Address moved{address.base, by_rows ? 0 : address.offset / kPairedBytes * kPairedBytes};
  const Operand base = address.base == kNone ? Operand::constant(0) : word(address.base);
  if (moved.offset != 0 &&
      (rebased_.block != block_ || rebased_.from.base != moved.base || rebased_.from.offset != moved.offset)) {
    rebased_ = {moved, compute(v_add_nc_u32, {Operand::constant(moved.offset), base}), block_};
  }
  sources.add(moved.offset != 0 ? rebased_.address : in_bank(base, Bank::Vector));
  for (const Operand& part : data) sources.add(in_bank(part, Bank::Vector));
  const Opcode opcode = data.empty() ? (by_rows ? ds_read2st64_b32 : ds_read2_b32)
                        : by_rows    ? ds_write2st64_b32
                                     : ds_write2_b32;
  const uint32_t unit = by_rows ? 64 : 1;
  Instr& instr = emit(opcode, results, sources.all());
  instr.immediate = static_cast<int32_t>((address.offset - moved.offset) / 4 / unit);
  instr.detail = static_cast<uint8_t>(instr.immediate + batch.stride / unit);
}

void Selector::emit_buffer_access(Value access) {
  const bool stores = function_.op(access) == Op::StoreBuffer;
  const Value data = stores ? function_.arg(access, 2) : access;
  OperandList loaded;
  for (uint32_t done = 0; done < word_count(data); done += 4) {
    const uint32_t count = std::min(word_count(data) - done, 4U);
    BufferAddress address = buffer_address(access, 4 * done);
    if (stores) add_group(address.sources, words_of(data, done, count).all(), Bank::Vector);
    const OperandList results = new_group(Bank::Vector, stores ? 0 : count);
    const Opcode opcode = sized(stores ? kBufferStores : kBufferLoads, function_.type(data).bits, count);
    emit_buffer_instruction(opcode, results.all(), address, cache_marks(access));
    append(loaded, results.all());
  }
  bind(access, loaded.all());
}

void Selector::emit_formatted_access(Value access) {
  BufferAddress address = buffer_address(access);
  if (function_.op(access) == Op::StoreFormatted) {
    const Value data = function_.arg(access, 2);
    add_group(address.sources, words_of(data).all(), Bank::Vector);
    emit_buffer_instruction(kFormatStores.at(word_count(data) - 1), {}, address, cache_marks(access));
    return;
  }
  const auto format = function_[access].get<uint8_t>(field::kFormat);
  const OperandList results = new_group(Bank::Vector, word_count(access));
  const Opcode opcode = (format == 0 ? kFormatLoads : kTypedLoads).at(results.size() - 1);
  emit_buffer_instruction(opcode, results.all(), address, cache_marks(access)).detail = format;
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
  append(data, words_of(function_.arg(access, 3)).all());
  const OperandList results = atomic_data(access, data.all(), address.sources);
  const Opcode opcode = atomic_opcodes(function_[access]).buffer;
  emit_buffer_instruction(opcode, results.all(), address, results.size() != 0 ? mark::kGlc : 0);
}

/// Leaves in the address an offset that the instruction can hold, even `bytes` further on.
Operand Selector::shared_base(Address& address, uint32_t bytes) {
  const Operand base = address.base == kNone ? Operand::constant(0) : word(address.base);
  if (program_.chip->lds_offsets.contains(uint64_t{address.offset} + bytes)) return in_bank(base, Bank::Vector);
  return compute(v_add_nc_u32, {Operand::constant(std::exchange(address.offset, 0)), base});
}

void Selector::emit_shared_access(Value access) {
  constexpr uint32_t kMaxPairedWord = 255;
  const bool stores = function_.op(access) == Op::StoreShared;
  const Value data = stores ? function_.arg(access, 1) : access;
  const uint32_t total = word_count(data);
  Address address = plan_.address(access);
  const Operand base = shared_base(address, 4 * (total - 1));
  OperandList loaded;
  for (uint32_t done = 0, count = 0; done < total; done += count) {
    const uint32_t offset = address.offset + 4 * done;
    const int alignment = std::countr_zero(4 * done | 1U << function_[access].get(field::kAlign));
    count = std::min(total - done, alignment >= 4 ? 4U : 2U);
    // Two words that are not aligned as a pair can still go in one instruction, each with a short offset of its own.
    const bool paired = count == 2 && alignment < 3 && offset % 4 == 0 && offset / 4 < kMaxPairedWord;
    if (alignment < 3 && !paired) count = 1;
    OperandList sources{base};
    for (uint32_t n = 0; stores && n < (paired ? 2 : 1); ++n) {
      add_group(sources, words_of(data, done + n, paired ? 1 : count).all(), Bank::Vector);
    }
    const OperandList results = new_group(Bank::Vector, stores ? 0 : count);
    const Opcode opcode = paired ? (stores ? ds_write2_b32 : ds_read2_b32)
                                 : sized(stores ? kSharedStores : kSharedLoads, function_.type(data).bits, count);
    Instr& instr = emit(opcode, results.all(), sources.all());
    instr.immediate = static_cast<int32_t>(paired ? offset / 4 : offset);
    instr.detail = paired ? offset / 4 + 1 : 0;
    append(loaded, results.all());
  }
  bind(access, loaded.all());
}

void Selector::emit_shared_atomic(Value access) {
  Address address = plan_.address(access);
  OperandList sources{shared_base(address, 0)};
  // Here the comparand comes first.
  for (Value data : {function_.arg(access, 2), function_.arg(access, 1)}) {
    add_group(sources, words_of(data).all(), Bank::Vector);
  }
  const bool returns = plan_.facts[access].uses != 0;
  const OperandList results = new_group(Bank::Vector, returns ? word_count(access) : 0);
  const AtomicOpcodes& opcodes = atomic_opcodes(function_[access]);
  emit(returns ? opcodes.shared_returning : opcodes.shared, results.all(), sources.all()).immediate =
      static_cast<int32_t>(address.offset);
  bind(access, results.all());
}

void Selector::emit_scratch_access(Value access) {
  const bool stores = function_.op(access) == Op::StoreScratch;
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
    if (base.is_constant() || (base.is_none() && far.id != 0))
      base = in_bank(Operand::constant(base.id + far.id), Bank::Scalar);
    OperandList sources = base.bank == Bank::Vector ? OperandList{base, {}} : OperandList{{}, base};
    if (stores) add_group(sources, words_of(data, done, count).all(), Bank::Vector);
    const OperandList results = new_group(Bank::Vector, stores ? 0 : count);
    const Opcode opcode = sized(stores ? kScratchStores : kScratchLoads, function_.type(data).bits, count);
    emit(opcode, results.all(), sources.all()).immediate = static_cast<int32_t>(offset & limit);
    append(loaded, results.all());
  }
  bind(access, loaded.all());
}

/// A uniform address stays in SGPRs, with a VGPR for what the offset field cannot hold.
void Selector::emit_global_access(Value access) {
  const Inst& inst = function_[access];
  const auto limit = static_cast<uint32_t>(program_.chip->global_offsets.max);
  const Operand far = Operand::constant(inst.get(field::kOffset) & ~limit);
  OperandList address = words_of(function_.arg(access, 0));
  OperandList sources;
  if (plan_.is_scalar(function_.arg(access, 0))) {
    sources.add(in_bank(far, Bank::Vector));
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
  const bool loads = inst.op == Op::LoadGlobal;
  const Value data = loads ? access : function_.arg(access, 1);
  OperandList words = words_of(loads ? kNone : data);
  if (inst.op == Op::AtomicGlobal) append(words, words_of(function_.arg(access, 2)).all());
  add_group(sources, words.all(), Bank::Vector);
  const OperandList results = new_group(Bank::Vector, plan_.facts[access].uses != 0 ? word_count(access) : 0);
  const bool atomic = inst.op == Op::AtomicGlobal;
  const Opcode opcode = atomic
                            ? atomic_opcodes(inst).global
                            : sized(loads ? kGlobalLoads : kGlobalStores, function_.type(data).bits, word_count(data));
  Instr& instr = emit(opcode, results.all(), sources.all());
  instr.immediate = static_cast<int32_t>(inst.get(field::kOffset) & limit);
  instr.marks = !atomic ? cache_marks(access) : results.size() != 0 ? mark::kGlc : 0;
  bind(access, results.all());
}

void Selector::emit_image(Value access) {
  const Inst& inst = function_[access];
  const std::span<const Value> args = function_.args(access);
  OperandList addresses;
  for (Value address : args.subspan(3)) addresses.add(in_vgpr(address));
  OperandList sources{tuple(args[0]), args[1] == kNone ? Operand{} : tuple(args[1])};
  OperandList results;
  uint16_t marks = cache_marks(access);
  if (inst.op == Op::ImageUpdate) {
    results = atomic_data(access, words_of(args[2]).all(), sources);
    marks = results.size() != 0 ? mark::kGlc : 0;
  } else if (inst.op == Op::ImageWrite) {
    add_group(sources, words_of(args[2]).all(), Bank::Vector);
  } else {
    sources.add({});
    results = new_group(Bank::Vector, word_count(access));
    bind(access, results.all());
  }
  append(sources, addresses.all());
  Instr& instr = emit(inst.get<Opcode>(field::kOpcode), results.all(), sources.all());
  instr.marks = marks;
  instr.detail = inst.get<uint8_t>(field::kChannels);
  instr.shape = inst.get<uint8_t>(field::kShape);
}

/// A single wave needs to wait for no other, and its LDS accesses keep their order.
void Selector::emit_barrier(Value barrier) {
  const Inst& inst = function_[barrier];
  const bool several_waves = abi_.workgroup_lanes > abi_.wave_size;
  int32_t duties = inst.get<bool>(field::kOrdersMemory) ? barrier::kMemory : 0;
  if (several_waves && inst.get<bool>(field::kOrdersShared)) duties |= barrier::kShared;
  if (several_waves && inst.get<bool>(field::kWaitForWorkgroup)) {
    // GLSL orders memory before it waits for the others, but caches must be emptied after.
    duties |= barrier::kWorkgroup | barrier::kShared | (orders_memory_ ? barrier::kMemory : 0);
  }
  const bool follows_another =
      program_.code.size() > program_.blocks[block_].code.first && program_.code.back().is(Pseudo::Barrier);
  (follows_another ? program_.code.back() : emit(Pseudo::Barrier, {}, {})).immediate |= duties;
}

/// An export reads its registers late, so that overwriting one costs a wait. Hence all are filled before the first.
void Selector::emit_exports() {
  gathered_.clear();
  for (Value exported : pending_exports_) {
    for (Value channel : function_.args(exported)) gathered_.push_back(channel == kNone ? Operand{} : in_vgpr(channel));
  }
  for (size_t n = 0; n < pending_exports_.size(); ++n) {
    const Inst& inst = function_[pending_exports_[n]];
    Instr& instr = emit(Opcode::exp, {}, Words(gathered_).subspan(4 * n, 4));
    instr.immediate = inst.get<int32_t>(field::kExportTarget);
    instr.marks =
        (inst.get<bool>(field::kDone) ? mark::kDone : 0) | (inst.get<bool>(field::kCompressed) ? mark::kCompressed : 0);
  }
  pending_exports_.clear();
}

}  // namespace kiln::isa
