// Memory that, like registers, starts undefined and remembers which bits are: LDS and scratch.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/lanes.h"

namespace kiln::sim {

class TrackedBytes {
 public:
  void reset(uint32_t bytes) { words_.assign((bytes + 3) / 4, kUndefinedWord); }
  uint32_t size() const { return static_cast<uint32_t>(words_.size() * 4); }

  // An access has 1, 2 or 4 bytes, is aligned to that, and lies below size().
  Word read(uint32_t address, unsigned bytes = 4) const {
    const Word word = words_[address / 4];
    const unsigned shift = address % 4 * 8;
    return {word.value >> shift & mask(bytes), word.undefined >> shift & mask(bytes)};
  }
  void write(uint32_t address, Word data, unsigned bytes = 4) {
    Word& word = words_[address / 4];
    const unsigned shift = address % 4 * 8;
    const uint32_t bits = mask(bytes) << shift;
    word = {(word.value & ~bits) | (data.value << shift & bits),
            (word.undefined & ~bits) | (data.undefined << shift & bits)};
  }

 private:
  static uint32_t mask(unsigned bytes) { return ~0u >> (32 - 8 * bytes); }

  std::vector<Word> words_;
};

}  // namespace kiln::sim
