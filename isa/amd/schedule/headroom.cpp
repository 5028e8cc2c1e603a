#include "isa/amd/schedule/headroom.h"

#include <algorithm>

namespace kiln::amd::schedule {

namespace {

/// Far beyond any budget, and within the 16 bits of a slot.
constexpr int32_t kMostWords = 1 << 14;

}  // namespace

void Headroom::begin(const Graph& graph, const Order& base, Pressure budget) {
  graph_ = &graph;
  oldest_ = 0;
  slots_.resize(graph.size());
  uses_.assign(graph.values.size(), {});
  for (Bank bank : kBanks) free_[bank].resize((graph.size() / kGroup + 1) * size_t{kGroup});
  int16_t* const sgprs = free_[Bank::Scalar].data();
  int16_t* const vgprs = free_[Bank::Vector].data();
  // The walk goes upwards, and first notes what is live in the place of what is free.
  Pressure live = graph.at_exit;
  for (Slot slot = graph.size(); slot-- > 0;) {
    const NodeId id = base[slot];
    const Node& node = graph.nodes[id];
    slots_[id] = slot;
    sgprs[slot + 1] = static_cast<int16_t>(std::min(live[Bank::Scalar] += node.unread[Bank::Scalar], kMostWords));
    vgprs[slot + 1] = static_cast<int16_t>(std::min(live[Bank::Vector] += node.unread[Bank::Vector], kMostWords));
    live[Bank::Scalar] -= node.written[Bank::Scalar];
    live[Bank::Vector] -= node.written[Bank::Vector];
    for (uint32_t read : graph.values_read(id)) {
      if (uses_[read].readers++ != 0) continue;
      const Value& value = graph.values[read];
      uses_[read] = {1, slot, value.freed, value.bank};
      live[value.bank] += value.freed;
    }
  }
  for (Bank bank : kBanks) {
    free_[bank][0] = static_cast<int16_t>(std::min(live[bank], kMostWords));
    std::fill(free_[bank].begin() + graph.size() + 1, free_[bank].end(), 0);
    peak_[bank] = subtract_from(budget[bank], free_[bank]);
  }
}

/// Where the base order is over the budget, nothing is free but nothing is owed either: the pressure may not rise.
int32_t Headroom::subtract_from(int32_t budget, std::vector<int16_t>& live) {
  const auto limit = static_cast<int16_t>(budget);
  Group peaks{};
  for (int16_t* group = live.data(); group != live.data() + live.size(); group += kGroup) {
    for (size_t n = 0; n < kGroup; ++n) {
      peaks[n] = std::max(peaks[n], int16_t{group[n]});
      group[n] = std::max(static_cast<int16_t>(limit - group[n]), int16_t{0});
    }
  }
  return std::ranges::max(peaks);
}

/// Frees registers in the slots up to `last`. Those before the oldest no longer matter.
void Headroom::give(Bank bank, Slot last, int32_t words) {
  const auto amount = static_cast<int16_t>(words);
  int16_t* group = &free_[bank][oldest_ - oldest_ % kGroup];
  for (const int16_t* end = &free_[bank][last - last % kGroup]; group != end; group += kGroup) {
    for (size_t n = 0; n < kGroup; ++n) group[n] += amount;
  }
  static constexpr Group kIndices{0, 1, 2, 3, 4, 5, 6, 7};
  const auto last_index = static_cast<int16_t>(last % kGroup);
  for (size_t n = 0; n < kGroup; ++n) group[n] += kIndices[n] <= last_index ? amount : int16_t{0};
}

Slot Headroom::last_shortage(Bank bank, Slot last, int32_t words) const {
  const auto wanted = static_cast<int16_t>(words);
  for (int32_t first = last / kGroup * kGroup; first + kGroup > oldest_; first -= kGroup) {
    const int16_t* const group = &free_[bank][first];
    int16_t least = INT16_MAX;
    for (size_t n = 0; n < kGroup; ++n) least = std::min(least, int16_t{group[n]});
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
