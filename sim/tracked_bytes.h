// Memory that, like registers, starts undefined and remembers which bits are: LDS, scratch and the rings.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/lanes.h"

namespace kiln::sim {

class TrackedBytes {
 public:
  void reset(uint32_t bytes) {
    // In blocks, which the host fills with whole vectors.
    constexpr size_t kBlock = 16;
    size_t done = 0;
    for (Word* words = words_.data(); done + kBlock <= written_words_; done += kBlock)
      std::fill_n(words + done, kBlock, kUndefinedWord);
    std::fill_n(words_.data() + done, written_words_ - done, kUndefinedWord);
    written_words_ = 0;
    words_.resize((bytes + 3) / 4, kUndefinedWord);
  }
  uint32_t size() const { return static_cast<uint32_t>(words_.size() * 4); }

  // An access has 1, 2 or 4 bytes, is aligned to that, and lies below size().
  Word read(uint32_t address, unsigned bytes = 4) const {
    return bytes == 4 ? words_[address / 4] : field(address, bytes).extract(words_[address / 4]);
  }
  void write(uint32_t address, Word data, unsigned bytes = 4) {
    words_[address / 4] = bytes == 4 ? data : field(address, bytes).insert(words_[address / 4], data);
    written_words_ = greater<size_t>(written_words_, address / 4 + 1);
  }

  // The same for each of these lanes, from the lowest on.
  [[gnu::flatten]] void gather(const LaneValues& addresses, LaneMask lanes, unsigned bytes, Row& row) const {
    row.set_undefined_lanes(0);
    if (bytes == 4) {
      uint32_t undefined = 0;
      for_each_lane(lanes, [&, words = words_.data()](unsigned lane) {
        const Word word = words[addresses[lane] / 4];
        row.values[lane] = word.value;
        undefined |= word.undefined;
      });
      if (undefined == 0) return;
    }
    for_each_lane(lanes, [&](unsigned lane) { row.set(lane, read(addresses[lane], bytes)); });
  }
  [[gnu::flatten]] void scatter(const LaneValues& addresses, LaneMask lanes, unsigned bytes, const Row& row) {
    if (bytes != 4 || (row.undefined & lanes))
      return for_each_lane(lanes, [&](unsigned lane) { write(addresses[lane], row.get(lane), bytes); });
    size_t written = written_words_;
    for_each_lane(lanes, [&, words = words_.data()](unsigned lane) {
      const size_t index = addresses[lane] / 4;
      words[index] = {row.values[lane]};
      written = greater(written, index + 1);
    });
    written_words_ = written;
  }

 private:
  static BitField field(uint32_t address, unsigned bytes) {
    return {static_cast<uint8_t>(address % 4 * 8), static_cast<uint8_t>(bytes * 8)};
  }

  std::vector<Word> words_;
  size_t written_words_ = 0;  // No word from this one on has been written since the last reset.
};

}  // namespace kiln::sim
