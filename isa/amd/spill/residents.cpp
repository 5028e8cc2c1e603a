#include "isa/amd/spill/residents.h"

#include <algorithm>
#include <utility>

namespace kiln::amd {

void Residents::add(uint32_t value, uint32_t name) {
  states_[value].index = static_cast<uint32_t>(list_.size());
  list_.push_back({value, name});
  words_ += values_.size_of(value);
}

void Residents::remove(uint32_t value) {
  const uint32_t index = states_[value].index;
  list_[index] = list_.back();
  states_[list_[index].value].index = index;
  list_.pop_back();
  states_[value].index = kAbsent;
  words_ -= values_.size_of(value);
}

void Residents::clear() {
  for (const Resident& resident : list_) states_[resident.value].index = kAbsent;
  list_.clear();
  words_ = 0;
}

void Residents::restore(Snapshot snapshot) {
  const Snapshot present = history_.latest();
  history_.for_each_difference(present, snapshot, [&](uint32_t index) {
    states_[list_[index].value].index = kAbsent;
    words_ -= values_.size_of(list_[index].value);
  });
  list_.resize(snapshot.size);
  history_.for_each_difference(snapshot, present, [&](uint32_t index) {
    list_[index] = history_.at(snapshot, index);
    states_[list_[index].value].index = index;
    words_ += values_.size_of(list_[index].value);
  });
  history_.go_back_to(snapshot);
}

bool Residents::claim(uint32_t value, uint32_t position) {
  return std::exchange(states_[value].claimed_at, position) != position;
}

/// The distance to its next use. That counts double for a value that needs no further store, and eight times for a
/// constant, which needs no memory at all.
uint64_t Residents::gain_of_evicting(uint32_t value, Point point) {
  const SpilledValue& state = values_[value];
  const bool needs_store = state.recipe == Recipe::Fill && state.store.block == kNoBlock && !state.is_phi_in_slot;
  const uint64_t weight = state.recipe == Recipe::Constant ? 8 : needs_store ? 1 : 2;
  return weight * next_use_.distance(value, point.block, point.position);
}

std::span<const uint32_t> Residents::shrink_to(int32_t words, Point point) {
  removed_.clear();
  if (words_ <= words) return removed_;
  candidates_.clear();
  for (const Resident& resident : list_) {
    if (states_[resident.value].claimed_at != point.position)
      candidates_.emplace_back(gain_of_evicting(resident.value, point), resident.value);
  }
  while (words_ > words && !candidates_.empty()) {
    const auto best = std::ranges::max_element(candidates_);
    remove(removed_.emplace_back(best->second));
    *best = candidates_.back();
    candidates_.pop_back();
  }
  return removed_;
}

}  // namespace kiln::amd
