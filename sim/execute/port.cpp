// Alignment, scratch, helper lanes, undefined data and coherence, for each access of a lane.
#include "sim/execute/port.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace kiln::sim {
namespace {

constexpr unsigned kWaitStatesAfterFloatAtomic = 3;

void check_alignment(uint64_t address, unsigned bytes) {
  if (address & (bytes - 1))
    throw Fault(fmt::format("address {:#x} is misaligned for {} bytes", address & kAddressMask, bytes));
}

template <class Value>
std::span<uint8_t> bytes_of(Value& value, size_t count) {
  return {reinterpret_cast<uint8_t*>(&value), count};
}

}  // namespace

MemoryPort::MemoryPort(Wave& wave, const Step& step, Event load_event, Event store_event) : wave_(wave), step_(step) {
  if (step.op->has(enc::kStore | enc::kAtomic)) require_defined(wave.read_mask(enc::kExec), "which lanes write memory");
  wave.waits.issue(step.loads.count > 0 ? load_event : store_event, step.loads, wave.exec());
  if (step.access.atomic >= Atomic::FloatCompareSwap)
    wave.history.denorm_mode_allowed_at = wave.executed + 1 + kWaitStatesAfterFloatAtomic;
}

std::optional<uint32_t> MemoryPort::scratch_offset(uint64_t address, unsigned bytes) const {
  check_alignment(address, bytes);
  const uint64_t in_ring = (address & kAddressMask) - kScratchRing;
  if (in_ring >= kScratchRingBytes) return std::nullopt;
  const uint64_t offset = in_ring - wave_.scratch_offset();
  if (offset >= wave_.scratch.size())
    throw Fault(fmt::format("the address lies outside the wave's {} bytes of scratch", wave_.scratch.size()));
  return static_cast<uint32_t>(offset);
}

Word MemoryPort::load(uint64_t address, unsigned bytes) {
  if (const auto offset = scratch_offset(address, bytes)) return wave_.scratch.read(*offset, bytes);
  Word word;
  load_texel(address, bytes_of(word.value, bytes));
  return word;
}

void MemoryPort::store(unsigned lane, uint64_t address, unsigned bytes, Word word) {
  if (const auto offset = scratch_offset(address, bytes)) return wave_.scratch.write(*offset, word, bytes);
  if (word.undefined) wave_.gpu.report_undefined_output(fmt::format("memory from lane {}", lane));
  store_texel(lane, address, bytes_of(word.value, bytes));
}

void MemoryPort::load_texel(uint64_t address, std::span<uint8_t> bytes) {
  std::memcpy(bytes.data(), wave_.gpu.memory.at(address, bytes.size()), bytes.size());
  if (step_.op->has(enc::kSampler)) return;
  wave_.gpu.coherence.vector_load(wave_, address, {step_.instruction.memory.glc, step_.instruction.memory.dlc});
}

void MemoryPort::store_texel(unsigned lane, uint64_t address, std::span<const uint8_t> bytes) {
  if (wave_.helper_lanes >> lane & 1) throw Fault(fmt::format("helper lane {} writes memory: needs exact mode", lane));
  uint8_t* memory = wave_.gpu.memory.at(address, bytes.size());
  const bool changes_value = std::memcmp(memory, bytes.data(), bytes.size()) != 0;
  std::memcpy(memory, bytes.data(), bytes.size());
  // An atomic that returns counts on vmcnt, and has no place among the stores.
  const uint32_t sequence = step_.loads.count > 0 ? 0 : wave_.waits.issued(Counter::Vs);
  for (size_t offset = 0; offset < bytes.size(); offset += 4)
    wave_.gpu.coherence.vector_store(wave_, address + offset, sequence, changes_value);
}

void MemoryPort::atomic(unsigned lane, std::optional<uint64_t> address, const Row* data, unsigned dwords) {
  uint64_t old = 0;
  if (address) {
    const Atomic kind = step_.access.atomic;
    const WideWord operand = read_rows(data, dwords, lane);
    const WideWord expected = takes_two_operands(kind) ? read_rows(data + dwords, dwords, lane) : WideWord{};
    if (operand.undefined | expected.undefined)
      wave_.gpu.report_undefined_output(fmt::format("memory from lane {}", lane));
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
