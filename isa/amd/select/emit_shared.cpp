// Emits what a workgroup shares: LDS accesses and barriers.
#include <algorithm>
#include <bit>
#include <utility>

#include "isa/amd/select/accesses.h"
#include "isa/amd/select/addresses.h"
#include "isa/amd/select/emit.h"
#include "isa/amd/select/memory_table.h"

namespace kiln::amd {
namespace {

using namespace ir;
using namespace memory;

/// Leaves in the address an offset that the instruction can hold, even `bytes` further on.
Operand shared_base(const Emission& e, Address& address, uint32_t bytes) {
  const bool fits = e.code.chip().lds_offsets.contains(uint64_t{address.offset} + bytes);
  return e.addresses.in_vgpr({address.base, fits ? 0 : std::exchange(address.offset, 0)});
}

}  // namespace

void emit_shared_batch(const Emission& e, const Batch& batch, Words data, Words results) {
  Address address = batch.address;
  OperandList sources;
  if (batch.stride == 0) {
    sources.add(shared_base(e, address, 0));
    e.code.add_group(sources, data, Bank::Vector);
    e.code.emit(sized(data.empty() ? kSharedLoads : kSharedStores, 32, batch.words), results, sources.all()).immediate =
        static_cast<int32_t>(address.offset);
    return;
  }
  const uint32_t half = batch.words / 2;
  const uint32_t second = address.offset + 4 * batch.stride;
  const bool by_rows = pairs_by_rows(address.offset, second, half);
  const Address moved{address.base, by_rows ? 0 : address.offset / paired_bytes(half) * paired_bytes(half)};
  sources.add(e.addresses.in_vgpr(moved));
  for (size_t n = 0; n < data.size(); n += half) e.code.add_group(sources, data.subspan(n, half), Bank::Vector);
  const PairedOpcodes& opcodes = (data.empty() ? kPairedLoads : kPairedStores).at(half - 1);
  const uint32_t unit = 4 * half * (by_rows ? 64 : 1);
  Instr& instr = e.code.emit(by_rows ? opcodes.by_rows : opcodes.plain, results, sources.all());
  instr.immediate = static_cast<int32_t>((address.offset - moved.offset) / unit);
  instr.second_offset = static_cast<uint8_t>((second - moved.offset) / unit);
}

void emit_shared_access(const Emission& e, Value access) {
  constexpr uint32_t kMaxPairedWord = 255;
  const bool stores = e.function.op(access) == Op::StoreShared;
  const Value data = stores ? e.function.arg(access, 1) : access;
  const uint32_t total = e.values.word_count(data);
  Address address = address_of(e.plan, access);
  const Operand base = shared_base(e, address, 4 * (total - 1));
  OperandList loaded;
  for (uint32_t done = 0, count = 0; done < total; done += count) {
    const uint32_t offset = address.offset + 4 * done;
    const int alignment = std::countr_zero(4 * done | 1U << e.function[access].get(field::kAlign));
    count = std::min(total - done, alignment >= 4 ? 4U : 2U);
    // Two words that are not aligned as a pair can still go in one instruction, each with a short offset of its own.
    const bool paired = count == 2 && alignment < 3 && offset % 4 == 0 && offset / 4 < kMaxPairedWord;
    if (alignment < 3 && !paired) count = 1;
    OperandList sources{base};
    for (uint32_t n = 0; stores && n < (paired ? 2 : 1); ++n) {
      e.code.add_group(sources, e.values.words_of(data, done + n, paired ? 1 : count).all(), Bank::Vector);
    }
    const OperandList results = e.code.new_group(Bank::Vector, stores ? 0 : count);
    const Opcode opcode = paired ? (stores ? ds_write2_b32 : ds_read2_b32)
                                 : sized(stores ? kSharedStores : kSharedLoads, e.function.type(data).bits, count);
    Instr& instr = e.code.emit(opcode, results.all(), sources.all());
    instr.immediate = static_cast<int32_t>(paired ? offset / 4 : offset);
    instr.second_offset = paired ? offset / 4 + 1 : 0;
    loaded.append(results.all());
  }
  e.values.bind(access, loaded.all());
}

void emit_shared_atomic(const Emission& e, Value access) {
  Address address = address_of(e.plan, access);
  OperandList sources{shared_base(e, address, 0)};
  // Here the comparand comes first.
  for (Value data : {e.function.arg(access, 2), e.function.arg(access, 1)}) {
    e.code.add_group(sources, e.values.words_of(data).all(), Bank::Vector);
  }
  const bool returns = e.plan.placement[access].uses != 0;
  const OperandList results = e.code.new_group(Bank::Vector, returns ? e.values.word_count(access) : 0);
  const AtomicOpcodes& opcodes = atomic_opcodes(e.function[access]);
  e.code.emit(returns ? opcodes.shared_returning : opcodes.shared, results.all(), sources.all()).immediate =
      static_cast<int32_t>(address.offset);
  e.values.bind(access, results.all());
}

/// A single wave needs to wait for no other, and its LDS accesses keep their order.
void emit_barrier(const Emission& e, Value barrier) {
  const Inst& inst = e.function[barrier];
  const bool several_waves = e.plan.several_waves;
  int32_t duties = inst.get<bool>(field::kOrdersMemory) ? barrier::kMemory : 0;
  if (inst.get<bool>(field::kAwaitsStores)) duties |= barrier::kStores;
  if (several_waves && inst.get<bool>(field::kOrdersShared)) duties |= barrier::kShared;
  if (several_waves && inst.get<bool>(field::kWaitForWorkgroup)) {
    // GLSL orders memory before it waits for the others, but caches must be emptied after.
    duties |= barrier::kWorkgroup | barrier::kShared | (e.plan.orders_memory ? barrier::kMemory : 0);
  }
  Instr* last = e.code.last_in_block();
  const bool follows_another = last != nullptr && last->is(Pseudo::Barrier);
  int32_t& all = (follows_another ? *last : e.code.emit(Pseudo::Barrier, {}, {})).immediate;
  all |= duties;
  if (e.plan.lds_keeps_order && (all & barrier::kWorkgroup) != 0)
    all = (all & ~barrier::kShared) | barrier::kSharedSent;
}

}  // namespace kiln::amd
