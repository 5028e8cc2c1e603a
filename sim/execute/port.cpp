// Alignment, scratch, helper lanes, undefined data and coherence, for each access of a lane.
#include "sim/execute/port.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace kiln::sim {
namespace {

constexpr unsigned kWaitStatesAfterFloatAtomic = 3;

/// The place of an address in the running group's part of its ring.
uint32_t locate(const Ring& ring, uint64_t address) {
  const uint32_t offset = static_cast<uint32_t>(address % kRingBytes) - ring.offset;
  if (offset >= ring.bytes.size())
    throw Fault(
        fmt::format("the address lies outside the group's {} bytes of the {} ring", ring.bytes.size(), ring.name));
  return offset;
}

}  // namespace

MemoryPort::MemoryPort(Wave& wave, const Step& step, Event load_event, Event store_event)
    : wave_(wave),
      step_(step),
      scratch_base_(kScratchRing + wave.scratch_offset()),
      bypass_(wave.gpu.hardware, step.instruction.memory) {
  if (step.op->has(enc::kStore | enc::kAtomic)) require_defined(wave.read_mask(enc::kExec), "which lanes write memory");
  if (step.op->has(enc::kAtomic)) wave.gpu.coherence.signal(wave);
  wave.waits.issue(step.loads.count > 0 ? load_event : store_event, step.loads, wave.exec());
  if (step.access.atomic >= Atomic::FloatCompareSwap)
    wave.history.denorm_mode_allowed_at = wave.executed + 1 + kWaitStatesAfterFloatAtomic;
}

void MemoryPort::fail_alignment(uint64_t address, unsigned bytes) {
  throw Fault(fmt::format("address {:#x} is misaligned for {} bytes", address & kAddressMask, bytes));
}

void MemoryPort::fail_scratch() const {
  throw Fault(fmt::format("the address lies outside the wave's {} bytes of scratch", wave_.scratch.size()));
}

void MemoryPort::report_undefined(unsigned lane) {
  wave_.gpu.report_undefined_output(fmt::format("memory from lane {}", lane));
}

Word MemoryPort::load_ring(uint64_t address, unsigned bytes) {
  const Ring& ring = wave_.gpu.rings.at(address);
  const uint32_t offset = locate(ring, address);
  if (!bypass_.l0 || !bypass_.l1)
    throw Fault(fmt::format("a cache may hold what an earlier group left in this ring: needs {}",
                            coherent_load_flags(wave_.gpu.hardware)));
  if (ring.writer_is_running) wave_.gpu.coherence.vector_load(wave_, address, bytes, bypass_);
  return ring.bytes.read(offset, bytes);
}

void MemoryPort::store_ring(uint64_t address, unsigned bytes, Word word) {
  Ring& ring = wave_.gpu.rings.at(address);
  if (!ring.writer_is_running) throw Fault(fmt::format("only {} writes the {} ring", ring.writer, ring.name));
  ring.bytes.write(locate(ring, address), word, bytes);
  wave_.history.last_ring_store = wave_.waits.issued_stores();
  wave_.gpu.coherence.vector_store(wave_, address, bytes, wave_.history.last_ring_store, true);
}

void MemoryPort::store_texel(unsigned lane, uint64_t address, std::span<const uint8_t> bytes) {
  if (wave_.helper_lanes >> lane & 1) throw Fault(fmt::format("helper lane {} writes memory: needs exact mode", lane));
  uint8_t* memory = wave_.gpu.memory.at(address, bytes.size());
  const bool changes_value = std::memcmp(memory, bytes.data(), bytes.size()) != 0;
  std::memcpy(memory, bytes.data(), bytes.size());
  // Programs read the counters that others update atomically without any ordering, so those are not judged.
  const uint32_t sequence = step_.op->has(enc::kAtomic) ? 0 : wave_.waits.issued_stores();
  for (size_t offset = 0; offset < bytes.size(); offset += 4)
    wave_.gpu.coherence.vector_store(wave_, address + offset, std::min<size_t>(bytes.size() - offset, 4), sequence,
                                     changes_value);
}

void MemoryPort::atomic(unsigned lane, std::optional<uint64_t> address, const Row* data, unsigned dwords) {
  uint64_t old = 0;
  if (address) {
    const Atomic kind = step_.access.atomic;
    const WideWord operand = read_rows(data, dwords, lane);
    const WideWord expected = takes_two_operands(kind) ? read_rows(data + dwords, dwords, lane) : WideWord{};
    if (operand.undefined | expected.undefined) report_undefined(lane);
    check_alignment(*address, 4 * dwords);
    std::memcpy(&old, wave_.gpu.memory.at(*address, 4 * dwords), 4 * dwords);
    uint64_t updated = apply_atomic(kind, dwords, old, operand.value, expected.value);
    if (step_.loads.count > 0) wave_.group.last_acquire = wave_.gpu.coherence.tick();
    store_texel(lane, *address, bytes_of(updated, 4 * dwords));
  }
  for (unsigned dword = 0; dword < dwords; ++dword)
    wave_.group.shader.workspace->results[dword].set(lane, dword_of({old}, dword));
}

}  // namespace kiln::sim
