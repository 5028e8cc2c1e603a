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
    return bytes == 4 ? words_[address / 4] : field(address, bytes).extract(words_[address / 4]);
  }
  void write(uint32_t address, Word data, unsigned bytes = 4) {
    words_[address / 4] = bytes == 4 ? data : field(address, bytes).insert(words_[address / 4], data);
  }

 private:
  static BitField field(uint32_t address, unsigned bytes) {
    return {static_cast<uint8_t>(address % 4 * 8), static_cast<uint8_t>(bytes * 8)};
  }

  std::vector<Word> words_;
};

}  // namespace kiln::sim
