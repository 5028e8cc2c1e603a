// The spiller's step from block to block. It decides which values are resident where paths meet and where a loop
// begins, and makes the phis that give each one name there.
#pragma once

#include <vector>

#include "isa/amd/machine/liveness.h"
#include "isa/amd/spill/residents.h"
#include "isa/amd/spill/rewrite.h"

namespace kiln::amd {

class Joins {
 public:
  /// At most `room` words are resident at the start of a block.
  Joins(Program& program, const Liveness& liveness, SpilledValues& values, NextUse& next_use, Residents& residents,
        SpillCode& code, int32_t room);

  /// Blocks are entered and left in their order.
  void enter(uint32_t block);
  void leave(uint32_t block);

 private:
  struct BlockState {
    Interval exit;                       // In exits_.
    Interval new_phis;                   // In SpillCode::phis.
    uint32_t next_crowded = UINT32_MAX;  // The start of the first block from here on whose pressure is above the room.
  };

  [[nodiscard]] std::span<const uint32_t> paths_into(uint32_t block) const;
  [[nodiscard]] std::span<const Resident> exit_of(uint32_t block) const { return slice(exits_, blocks_[block].exit); }
  void for_each_phi(uint32_t block, const auto& visit);
  void look_at_exit(uint32_t block);
  [[nodiscard]] bool is_at_exit(uint32_t value) const { return at_exit_[value].block == seen_exit_; }
  Operand at_exit(uint32_t value);
  bool go_straight_on(uint32_t block);
  bool is_worth_filling(uint32_t value, Point start);
  void admit_live_values(Point start);
  void admit_phis(Point start);
  void prepare_loop(Point start);
  void name_values(uint32_t block);
  void connect_phis(uint32_t block, uint32_t path);
  void close_loop(uint32_t from, const Edge& edge);

  Program& program_;
  const Liveness& liveness_;
  SpilledValues& values_;
  NextUse& next_use_;
  Residents& residents_;
  SpillCode& code_;
  const Bank bank_;
  const int32_t room_;
  std::vector<BlockState> blocks_;
  std::vector<int32_t> loop_peaks_;
  std::vector<Resident> exits_;
  uint32_t last_left_ = 0;

  struct AtExit {
    uint32_t block = kNoBlock;
    uint32_t name = 0;
  };
  std::vector<AtExit> at_exit_;  // For each value. It counts only if its block is the one that was last looked at.
  uint32_t seen_exit_ = kNoBlock;
  std::vector<uint32_t> holders_;  // For each value, how many paths have it resident. All 0 between blocks.
  std::vector<Operand> sources_;
};

}  // namespace kiln::amd
