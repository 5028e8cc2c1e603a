#include "isa/amd/schedule/headroom.h"

#include <algorithm>

namespace kiln::amd::schedule {

void Headroom::begin(const Graph& graph, const Order& base, Pressure budget) {
  graph_ = &graph;
  oldest_ = 0;
  slots_.resize(graph.size());
  uses_.assign(graph.values.size(), {});
  for (Bank bank : kBanks) free_[bank].resize(graph.size() / kGroup + 1);
  Pressure live = graph.at_exit;
  Pressure peak = live;
  // Where the base order is over the budget, nothing is free but nothing is owed either: the pressure may not rise.
  const auto record = [&](Bank bank, uint32_t slot, int32_t words) {
    free_[bank][slot / kGroup][slot % kGroup] = static_cast<int16_t>(std::max(budget[bank] - words, 0));
    peak[bank] = std::max(peak[bank], words);
  };
  for (Slot slot = graph.size(); slot-- > 0;) {
    const Node& node = graph.nodes[base[slot]];
    slots_[base[slot]] = slot;
    const auto pass_results = [&](Bank bank) {
      live[bank] += node.unread[bank];
      record(bank, slot + 1, live[bank]);
      live[bank] -= node.written[bank];
    };
    pass_results(Bank::Scalar);
    pass_results(Bank::Vector);
    for (uint32_t read : graph.values_read(base[slot])) {
      if (uses_[read].readers++ != 0) continue;
      const Value& value = graph.values[read];
      uses_[read] = {1, slot, value.freed, value.bank};
      live[value.bank] += value.freed;
    }
  }
  for (Bank bank : kBanks) record(bank, 0, live[bank]);
  peak_ = peak;
}

/// Frees registers in the slots up to `last`. Those before the oldest no longer matter.
void Headroom::give(Bank bank, Slot last, int32_t words) {
  const auto amount = static_cast<int16_t>(words);
  Group* group = &free_[bank][oldest_ / kGroup];
  for (const Group* end = &free_[bank][last / kGroup]; group != end; ++group) {
    for (int16_t& free : *group) free += amount;
  }
  constexpr Group kIndices{0, 1, 2, 3, 4, 5, 6, 7};
  const auto last_index = static_cast<int16_t>(last % kGroup);
  Group rest = *group;
  for (size_t n = 0; n < kGroup; ++n) rest[n] += kIndices[n] <= last_index ? amount : int16_t{0};
  *group = rest;
}

Slot Headroom::last_shortage(Bank bank, Slot last, int32_t words) const {
  const auto wanted = static_cast<int16_t>(words);
  for (int32_t first = last / kGroup * kGroup; first + kGroup > oldest_; first -= kGroup) {
    const Group& group = free_[bank][first / kGroup];
    int16_t least = INT16_MAX;
    for (int16_t free : group) least = std::min(least, free);
    if (least >= wanted) continue;
    for (int32_t slot = std::min<int32_t>(first + kGroup - 1, last); slot >= std::max<int32_t>(first, oldest_);
         --slot) {
      if (group[slot - first] < wanted) return static_cast<Slot>(slot);
    }
  }
  return kNoSlot;
}

/// Takes the node if the direction is 1, and puts it back if it is -1.
template <int32_t kDirection>
void Headroom::shift(NodeId node) {
  const Slot slot = slots_[node];
  const PerBank<int16_t>& written = graph_->nodes[node].written;
  Pressure gain{{-written.items[0], -written.items[1]}};
  for (uint32_t read : graph_->values_read(node)) {
    Use& use = uses_[read];
    if ((kDirection > 0 ? --use.readers : use.readers++) != 0) continue;
    if (use.last == slot) {
      gain[use.bank] += use.freed;
    } else if (use.freed != 0 && use.last >= oldest_) {
      give(use.bank, use.last, kDirection * use.freed);
    }
  }
  if (gain[Bank::Scalar] != 0) give(Bank::Scalar, slot, kDirection * gain[Bank::Scalar]);
  if (gain[Bank::Vector] != 0) give(Bank::Vector, slot, kDirection * gain[Bank::Vector]);
}

void Headroom::take(NodeId node) { shift<1>(node); }
void Headroom::put_back(NodeId node) { shift<-1>(node); }

void Headroom::take_oldest(NodeId node) {
  for (uint32_t read : graph_->values_read(node)) {
    Use& use = uses_[read];
    if (--use.readers == 0 && use.last > oldest_ && use.freed != 0) give(use.bank, use.last, use.freed);
  }
}

}  // namespace kiln::amd::schedule
