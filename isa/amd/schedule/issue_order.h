// List scheduling: issues a region cycle by cycle, and in each takes the node with the earliest deadline among those
// whose operands are there and whose registers can be had (headroom.h).
//
// A node's deadline is the last cycle in which it could start if the base order were to run without a stall. That
// sends loads and the heads of long chains ahead by just as much as they need, and otherwise keeps to the base order,
// which is known to be frugal with registers.
//
//   %b = v_rcp %a;  %c = v_not %b;  %d = v_bfrev %a     =>     %b  %d  %c
#pragma once

#include "isa/amd/schedule/headroom.h"

namespace kiln::amd::schedule {

class IssueOrder {
 public:
  struct Outcome {
    uint32_t end = 0;          // The first cycle after the region.
    bool lacks_vgprs = false;  // Whether it stalled while a node was held back for them.
    int32_t base_vgprs = 0;    // The peak of the base order.
  };
  Outcome run(const Graph& graph, const Order& base, Pressure budget, uint32_t start, Order& order);

  /// The cycle in which the last run issued the node.
  [[nodiscard]] uint32_t start_of(NodeId node) const { return states_[node].earliest; }

 private:
  /// Nodes by a key, the least first. It is a sorted array, as a new node nearly always belongs near the front.
  class Queue {
   public:
    void clear() { items_.assign(1, UINT64_MAX); }
    [[nodiscard]] bool empty() const { return items_.size() == 1; }
    /// UINT32_MAX if it is empty.
    [[nodiscard]] uint32_t least_key() const { return static_cast<uint32_t>(items_.back() >> 32); }
    void push(uint32_t key, NodeId node);
    NodeId pop();

   private:
    Buffer<uint64_t> items_;
  };

  struct State {
    uint32_t deadline = 0;
    uint32_t earliest = 0;
    uint16_t obstacles = 0;    // Edges from nodes that have not been issued.
    uint16_t scalar_load = 0;  // The number of the last one whose result it reads.
    NodeId next_parked = kNoNode;
    bool is_issued = false;
  };

  /// Scalar loads finish in any order, so to read one is to wait for all.
  struct ScalarLoads {
    uint16_t issued = 0;
    uint16_t awaited = 0;
    uint32_t last_start = 0;
    uint32_t all_done = 0;
    uint32_t first_deadline = 0;  // Among those in flight.
  };

  void set_deadlines();
  void release(NodeId node);
  void park(NodeId node, Slot until);
  void wake(Slot slot);
  [[nodiscard]] bool must_await_scalar_loads(NodeId node) const;
  bool has_room(NodeId node);
  void note_scalar_loads(NodeId node);
  void issue(NodeId node);

  const Graph* graph_ = nullptr;
  const Order* base_ = nullptr;
  Headroom headroom_;
  Buffer<State> states_;
  Queue ready_;            // By deadline.
  Queue stalled_;          // By the cycle in which they will be ready.
  Buffer<NodeId> parked_;  // For each slot, a chain of the nodes that are held back until it is the oldest.
  Slot vgprs_short_until_ = 0;
  ScalarLoads scalar_loads_;
  uint32_t now_ = 0;
};

}  // namespace kiln::amd::schedule
