// Emits what a workgroup shares: LDS accesses and barriers.
#include <algorithm>
#include <bit>
#include <utility>

#include "isa/amd/select/memory_table.h"
#include "isa/amd/select/selector.h"

namespace kiln::amd {

using namespace ir;
using namespace memory;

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
  sources.add(rebased(moved));
  for (const Operand& part : data) sources.add(in_bank(part, Bank::Vector));
  const Opcode opcode = data.empty() ? (by_rows ? ds_read2st64_b32 : ds_read2_b32)
                        : by_rows    ? ds_write2st64_b32
                                     : ds_write2_b32;
  const uint32_t unit = by_rows ? 64 : 1;
  Instr& instr = emit(opcode, results, sources.all());
  instr.immediate = static_cast<int32_t>((address.offset - moved.offset) / 4 / unit);
  instr.second_offset = static_cast<uint8_t>(instr.immediate + batch.stride / unit);
}

/// Leaves in the address an offset that the instruction can hold, even `bytes` further on.
Operand Selector::shared_base(Address& address, uint32_t bytes) {
  const bool fits = program_.chip->lds_offsets.contains(uint64_t{address.offset} + bytes);
  return rebased({address.base, fits ? 0 : std::exchange(address.offset, 0)});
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
    instr.second_offset = paired ? offset / 4 + 1 : 0;
    loaded.append(results.all());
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

/// A single wave needs to wait for no other, and its LDS accesses keep their order.
void Selector::emit_barrier(Value barrier) {
  const Inst& inst = function_[barrier];
  const bool several_waves = abi_.workgroup_lanes > abi_.wave_size;
  int32_t duties = inst.get<bool>(field::kOrdersMemory) ? barrier::kMemory : 0;
  if (inst.get<bool>(field::kAwaitsStores)) duties |= barrier::kStores;
  if (several_waves && inst.get<bool>(field::kOrdersShared)) duties |= barrier::kShared;
  if (several_waves && inst.get<bool>(field::kWaitForWorkgroup)) {
    // GLSL orders memory before it waits for the others, but caches must be emptied after.
    duties |= barrier::kWorkgroup | barrier::kShared | (orders_memory_ ? barrier::kMemory : 0);
  }
  const bool follows_another =
      program_.code.size() > program_.blocks[block_].code.first && program_.code.back().is(Pseudo::Barrier);
  (follows_another ? program_.code.back() : emit(Pseudo::Barrier, {}, {})).immediate |= duties;
}

}  // namespace kiln::amd
