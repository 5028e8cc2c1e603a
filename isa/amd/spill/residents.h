// The values that are in registers at one point of the spiller's walk, with their names, and the choice of those that
// must leave.
#pragma once

#include <span>
#include <vector>

#include "isa/amd/allocate/snapshots.h"
#include "isa/amd/spill/next_use.h"
#include "isa/amd/spill/values.h"

namespace kiln::amd {

struct Resident {
  uint32_t value;
  uint32_t name;

  bool operator==(const Resident&) const = default;
};

class Residents {
 public:
  Residents(SpilledValues& values, NextUse& next_use) : values_(values), next_use_(next_use), states_(values.count()) {}

  [[nodiscard]] std::span<const Resident> all() const { return list_; }
  [[nodiscard]] int32_t words() const { return words_; }
  [[nodiscard]] bool has(uint32_t value) const { return states_[value].index != kAbsent; }
  [[nodiscard]] uint32_t index_of(uint32_t value) const { return states_[value].index; }
  uint32_t& name_of(uint32_t value) { return list_[states_[value].index].name; }

  void add(uint32_t value, uint32_t name);
  void remove(uint32_t value);
  void clear();

  /// A copy of all().
  using Snapshot = Snapshots<Resident>::Id;
  Snapshot record() { return history_.record(list_); }
  /// Nothing may have changed since the last record() or restore().
  void restore(Snapshot snapshot);
  [[nodiscard]] const Snapshots<Resident>& history() const { return history_; }

  /// Keeps the value from being chosen at this position. Returns false if it was claimed there already.
  bool claim(uint32_t value, uint32_t position);
  /// What it is worth to have the value out of the way from a point on.
  uint64_t gain_of_evicting(uint32_t value, Point point);
  /// Removes the best choices, as far as there are any, until so many words are left. Returns them.
  std::span<const uint32_t> shrink_to(int32_t words, Point point);

 private:
  static constexpr uint32_t kAbsent = UINT32_MAX;
  struct State {
    uint32_t index = kAbsent;  // In list_.
    uint32_t claimed_at = kAbsent;
  };

  SpilledValues& values_;
  NextUse& next_use_;
  std::vector<State> states_;
  std::vector<Resident> list_;
  int32_t words_ = 0;
  Snapshots<Resident> history_;
  std::vector<std::pair<uint64_t, uint32_t>> candidates_;
  std::vector<uint32_t> removed_;
};

}  // namespace kiln::amd
