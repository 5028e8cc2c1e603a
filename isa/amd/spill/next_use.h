// How far off the next use of a temporary is, which decides what is spilled.
#pragma once

#include <span>
#include <vector>

#include "isa/amd/machine/program.h"

namespace kiln::amd {

class NextUse {
 public:
  /// Added for each loop that ends before the use, so that what a loop needs stays in registers.
  static constexpr uint64_t kLoopExit = uint64_t{1} << 32;

  NextUse(const Program& program, Bank bank);
  /// In instructions, from a position of Program::code in the block. From call to call, positions must not decrease.
  uint64_t distance(uint32_t temp, uint32_t block, uint32_t position) {
    if (position >= known_[temp].valid_before) known_[temp] = find(temp, block, position);
    return known_[temp].use - position;
  }
  [[nodiscard]] bool is_used_in(uint32_t temp, Interval positions) const;
  /// The temporaries that are defined before a loop and used in it.
  [[nodiscard]] std::span<const uint32_t> inputs_of(uint32_t loop) const { return loop_inputs_[loop]; }

 private:
  /// Each eviction asks about every register, and an answer holds until the next use or until a loop begins or ends.
  struct Answer {
    uint64_t use = 0;  // The position plus the distance.
    uint32_t valid_before = 0;
  };

  void enter_loop(uint32_t loop);
  Answer find(uint32_t temp, uint32_t block, uint32_t position);

  const Program& program_;
  std::vector<Answer> known_;
  std::vector<uint32_t> same_loop_until_;  // For each block.
  uint32_t loop_ = 0;
  std::vector<Interval> open_loops_;  // The code of that loop and of each around it, from the inside out.
  std::vector<uint32_t> defined_at_;
  std::vector<uint32_t> first_use_;  // In uses_; a temporary's end where the next one's begin.
  std::vector<uint32_t> uses_;
  std::vector<std::vector<uint32_t>> loop_inputs_;
};

}  // namespace kiln::amd
