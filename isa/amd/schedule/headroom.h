// Keeps a walk that reorders a region within its registers, as the banker's algorithm keeps a lender solvent.
//
// The walk starts from a base order, whose places are called slots. For each slot that is still to come, this records
// how many registers would be free before it if the walk took the remaining nodes in the base order from now on. A node
// that goes early holds its results from now up to its own slot, and may free its sources up to the slots where they
// would have died. If no slot is then short, the base order can still finish within the budget. So a walk never has to
// go back, and its peak is at most the budget or, where that is higher, the base order's.
#pragma once

#include "isa/amd/schedule/graph.h"

namespace kiln::amd::schedule {

using Slot = uint16_t;
inline constexpr Slot kNoSlot = UINT16_MAX;

class Headroom {
 public:
  void begin(const Graph& graph, const Order& base, Pressure budget);

  /// Of the base order.
  [[nodiscard]] Pressure peak() const { return peak_; }
  [[nodiscard]] Slot slot_of(NodeId node) const { return slots_[node]; }
  /// The first slot whose node has not been taken.
  [[nodiscard]] Slot oldest() const { return oldest_; }
  void pass_oldest() { ++oldest_; }

  /// By how much the node would raise the pressure if it went now.
  [[nodiscard]] Pressure growth(NodeId node) const {
    const PerBank<int16_t>& written = graph_->nodes[node].written;
    Pressure growth{{written.items[0], written.items[1]}};
    for (uint32_t read : graph_->values_read(node)) {
      const Value& use = uses_[read];
      const int32_t freed = use.readers == 1 ? use.freed : 0;
      const int32_t vgprs = use.bank == Bank::Vector ? freed : 0;
      growth[Bank::Scalar] -= freed - vgprs;
      growth[Bank::Vector] -= vgprs;
    }
    return growth;
  }
  /// The last slot up to `last` at which fewer registers than these are free, or kNoSlot.
  [[nodiscard]] Slot last_shortage(Bank bank, Slot last, int32_t words) const;
  [[nodiscard]] int32_t free_now(Bank bank) const { return free_[bank][oldest_]; }

  /// The node goes now, whether there is room or not.
  void take(NodeId node);
  /// Undoes the latest take() that has not been undone.
  void put_back(NodeId node);
  /// A quicker take() for the node of the oldest slot, which is then passed.
  void take_oldest(NodeId node) {
    for (uint32_t read : graph_->values_read(node)) {
      Value& use = uses_[read];
      if (--use.readers == 0 && use.last_reader > oldest_ && use.freed != 0) give(use.bank, use.last_reader, use.freed);
    }
  }
  /// Keeps only growth() right, for a walk that does not ask about slots.
  void count_reads(NodeId node) {
    for (uint32_t read : graph_->values_read(node)) --uses_[read].readers;
  }

 private:
  /// Slots are handled in groups that fill a vector register of the host.
  static constexpr int16_t kGroup = 8;
  using Group = std::array<int16_t, kGroup>;

  /// Turns the registers that are live into those that are free, and returns their peak.
  static int32_t subtract_from(int32_t budget, std::span<int16_t> live);
  void find_deaths(const Order& base);
  void give(Bank bank, Slot last, int32_t words);
  template <int32_t kDirection>
  void shift(NodeId node);

  const Graph* graph_ = nullptr;
  Buffer<Slot> slots_;
  Buffer<Value> uses_;             // Here the readers are those not yet taken, and the last one is named by its slot.
  PerBank<Buffer<int16_t>> free_;  // For each slot, in whole groups.
  Pressure peak_;
  Slot oldest_ = 0;
};

}  // namespace kiln::amd::schedule
