// The spiller's step from block to block. It decides which values are resident where paths meet and where a loop
// begins, and makes the phis that give each one name there.
//
// Most residents are the same on all paths, under the same name. These are *settled*: they stay as they are and cost no
// time, so that a join takes only as long as its paths differ.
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
    Residents::Snapshot exit;
    Interval new_phis;                   // In SpillCode::phis.
    uint32_t fill_horizon = UINT32_MAX;  // A value that is used before this position can be kept from here on.
  };
  struct ValueState {
    uint32_t exit = kNoBlock;  // The last block that was looked at and has it resident, under this name.
    uint32_t name = 0;
    uint32_t holders = 0;             // How many paths have it resident. 0 between blocks.
    uint32_t dies_into = kNoBlock;    // The last block that it was found not to reach.
    uint32_t admitted_to = kNoBlock;  // The last block where it was among admitted_.
  };

  [[nodiscard]] std::span<const uint32_t> paths_into(uint32_t block) const;
  void find_fill_horizons();
  void for_each_phi(uint32_t block, const auto& visit);
  void find_unsettled(uint32_t block, Residents::Snapshot present);
  [[nodiscard]] std::span<const Resident> unsettled_on(size_t path) const {
    return slice(unsettled_, {path_starts_[path], path_starts_[path + 1]});
  }
  void look_at_exit(uint32_t block, std::span<const Resident> residents);
  [[nodiscard]] bool is_at_exit(uint32_t value) const { return states_[value].exit == seen_exit_; }
  Operand at_exit(uint32_t value);
  void drop_dead_values(uint32_t block);
  void admit(uint32_t value, uint32_t block);
  bool is_worth_filling(uint32_t value, Point start);
  void admit_live_values(Point start);
  void admit_phis(Point start);
  void prepare_loop(Point start);
  void make_room(Point start);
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
  std::vector<ValueState> states_;
  uint32_t seen_exit_ = kNoBlock;

  // For the block that is being entered.
  std::vector<uint32_t> places_;       // Those in the list of residents that are not settled.
  std::vector<uint32_t> noted_for_;    // For each place, the last block that had it among those.
  std::vector<Resident> unsettled_;    // What each path has in these places.
  std::vector<uint32_t> path_starts_;  // In unsettled_.
  std::vector<uint32_t> admitted_;     // The residents that are neither settled nor phis, and so need a name.
  std::vector<Operand> sources_;
};

}  // namespace kiln::amd
