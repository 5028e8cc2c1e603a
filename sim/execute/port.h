// A vector memory instruction's way to memory, with the checks that buffers, images and pointers share.
#pragma once

#include <optional>
#include <span>

#include "sim/execute/step.h"

namespace kiln::sim {

class MemoryPort {
 public:
  // Issues the instruction.
  MemoryPort(Wave& wave, const Step& step, Event load_event = Event::VectorLoad,
             Event store_event = Event::VectorStore);

  // A piece of 1, 2 or 4 bytes. These also reach the scratch ring.
  Word load(uint64_t address, unsigned bytes);
  void store(unsigned lane, uint64_t address, unsigned bytes, Word word);

  void load_texel(uint64_t address, std::span<uint8_t> bytes);
  void store_texel(unsigned lane, uint64_t address, std::span<const uint8_t> bytes);

  // Leaves the old value in Workspace::results; 0 if there is no address, which is out of bounds.
  void atomic(unsigned lane, std::optional<uint64_t> address, const Row* data, unsigned dwords);

 private:
  std::optional<uint32_t> scratch_offset(uint64_t address, unsigned bytes) const;

  Wave& wave_;
  const Step& step_;
};

}  // namespace kiln::sim
