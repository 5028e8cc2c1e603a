// A vector memory instruction's way to memory, with the checks that buffers, images and pointers share.
#pragma once

#include <cstring>
#include <optional>
#include <span>

#include "sim/execute/step.h"

namespace kiln::sim {

class MemoryPort {
 public:
  // Issues the instruction.
  MemoryPort(Wave& wave, const Step& step, Event load_event = Event::VectorLoad,
             Event store_event = Event::VectorStore);

  // A piece of 1, 2 or 4 bytes. These also reach scratch and the rings.
  Word load(uint64_t address, unsigned bytes) {
    check_alignment(address, bytes);
    if (is_scratch(address)) return wave_.scratch.read(scratch_offset(address), bytes);
    if (Rings::contain(address)) return load_ring(address, bytes);
    uint32_t value = 0;
    bytes == 4 ? load_texel(address, bytes_of(value, 4)) : load_texel(address, bytes_of(value, bytes));
    return {value};
  }
  void store(unsigned lane, uint64_t address, unsigned bytes, Word word) {
    check_alignment(address, bytes);
    if (is_scratch(address)) return wave_.scratch.write(scratch_offset(address), word, bytes);
    if (Rings::contain(address)) return store_ring(address, bytes, word);
    if (word.undefined) report_undefined(lane);
    uint32_t value = word.value;
    store_texel(lane, address, bytes_of(value, bytes));
  }

  void load_texel(uint64_t address, std::span<uint8_t> bytes) {
    std::memcpy(bytes.data(), wave_.gpu.memory.at(address, bytes.size()), bytes.size());
    if (step_.op->has(enc::kSampler)) return;
    wave_.gpu.coherence.vector_load(wave_, address, std::min<size_t>(bytes.size(), 4), bypass_);
  }
  void store_texel(unsigned lane, uint64_t address, std::span<const uint8_t> bytes);

  // Leaves the old value in Workspace::results; 0 if there is no address, which is out of bounds.
  void atomic(unsigned lane, std::optional<uint64_t> address, const Row* data, unsigned dwords);

 private:
  template <class Value>
  static std::span<uint8_t> bytes_of(Value& value, size_t count) {
    return {reinterpret_cast<uint8_t*>(&value), count};
  }
  static void check_alignment(uint64_t address, unsigned bytes) {
    if (address & (bytes - 1)) fail_alignment(address, bytes);
  }
  static bool is_scratch(uint64_t address) { return (address & kAddressMask) - kScratchRing < kScratchRingBytes; }
  uint32_t scratch_offset(uint64_t address) const {
    const uint64_t offset = (address & kAddressMask) - scratch_base_;
    if (offset >= wave_.scratch.size()) fail_scratch();
    return static_cast<uint32_t>(offset);
  }

  Word load_ring(uint64_t address, unsigned bytes);
  void store_ring(uint64_t address, unsigned bytes, Word word);

  [[noreturn]] static void fail_alignment(uint64_t address, unsigned bytes);
  [[noreturn]] void fail_scratch() const;
  void report_undefined(unsigned lane);

  Wave& wave_;
  const Step& step_;
  uint64_t scratch_base_;
  Bypass bypass_;
};

}  // namespace kiln::sim
