#include "isa/amd/schedule/headroom.h"

#include <algorithm>

namespace kiln::amd::schedule {

namespace {

/// Far beyond any budget, and within the 16 bits of a slot.
constexpr int32_t kMostWords = 1 << 14;

}  // namespace

/// Leaves after each slot the registers that its node frees.
void Headroom::find_deaths(const Order& base) {
  const Graph& graph = *graph_;
  // Up to the first node that has left its place in the code, the graph already has the right readers.
  Slot slot = 0;
  for (; slot < graph.size() && base[slot] == slot; ++slot) slots_[slot] = slot;
  for (; slot < graph.size(); ++slot) {
    slots_[base[slot]] = slot;
    for (uint32_t read : graph.values_read(base[slot])) uses_[read].last_reader = slot;
  }
  // A value that nobody reads frees nothing, and its kNoNode wraps round to the first entry.
  for (const Value& use : uses_) free_[use.bank][static_cast<Slot>(use.last_reader + 1)] += use.freed;
}

void Headroom::begin(const Graph& graph, const Order& base, Pressure budget) {
  graph_ = &graph;
  oldest_ = 0;
  slots_.resize(graph.size());
  uses_ = graph.values;
  for (Bank bank : kBanks) free_[bank].assign((graph.size() / kGroup + 1) * size_t{kGroup}, 0);
  find_deaths(base);
  for (Bank bank : kBanks) {
    // What is live is first noted in the place of what is free.
    int16_t* entry = free_[bank].data();
    int32_t live = graph.at_entry[bank];
    *entry++ = static_cast<int16_t>(std::min(live, kMostWords));
    for (NodeId id : base) {
      const Node& node = graph.nodes[id];
      live += node.written[bank] - *entry;
      *entry++ = static_cast<int16_t>(std::min(live, kMostWords));
      live -= node.unread[bank];
    }
    peak_[bank] = subtract_from(budget[bank], free_[bank]);
  }
}

/// Where the base order is over the budget, nothing is free but nothing is owed either: the pressure may not rise.
int32_t Headroom::subtract_from(int32_t budget, std::span<int16_t> live) {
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
    Value& use = uses_[read];
    if ((kDirection > 0 ? --use.readers : use.readers++) != 0) continue;
    if (use.last_reader == slot) {
      gain[Bank::Scalar] += use.bank == Bank::Scalar ? use.freed : 0;
      gain[Bank::Vector] += use.bank == Bank::Vector ? use.freed : 0;
    } else if (use.freed != 0 && use.last_reader >= oldest_) {
      give(use.bank, use.last_reader, kDirection * use.freed);
    }
  }
  if (gain[Bank::Scalar] != 0) give(Bank::Scalar, slot, kDirection * gain[Bank::Scalar]);
  if (gain[Bank::Vector] != 0) give(Bank::Vector, slot, kDirection * gain[Bank::Vector]);
}

void Headroom::take(NodeId node) { shift<1>(node); }
void Headroom::put_back(NodeId node) { shift<-1>(node); }

}  // namespace kiln::amd::schedule
