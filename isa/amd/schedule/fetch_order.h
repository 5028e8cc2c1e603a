// Gives the fetches of a region the first claim on its spare registers, since no other move gains as much.
//
// The walk takes the nodes in their order, but pulls each fetch up, with all that it depends on, as soon as the
// registers for that are free all the way down to its old place. Fetches go in rounds: one whose address comes from a
// fetch of the current round is left for the next, so that a round costs one wait.
//
//   %a = load %p;  %b = load %a;  %c = load %q;  %d = load %c     =>     %a  %c  %b  %d
#pragma once

#include "isa/amd/schedule/headroom.h"

namespace kiln::amd::schedule {

class FetchOrder {
 public:
  struct Outcome {
    bool lacks_vgprs = false;  // Whether a fetch was held back for them.
    int32_t base_vgprs = 0;    // The peak of the order that it was given.
  };
  /// Takes the order of the code, and changes it.
  Outcome run(const Graph& graph, Pressure budget, Order& order);

 private:
  struct State {
    NodeId fetch_above = kNoNode;  // The last fetch that it depends on.
    uint16_t round = 0;            // In which it was taken, counted from 1.
  };
  struct Attempt {
    Slot obstacle = kNoSlot;  // What must be passed before it is worth trying again.
    bool lacks_vgprs = false;
  };

  void find_fetches_above();
  [[nodiscard]] bool is_taken(NodeId node) const { return states_[node].round != 0; }
  [[nodiscard]] bool belongs_to_next_round(NodeId fetch) const;
  Slot gather(NodeId node);
  Attempt take_gathered(NodeId fetch, int32_t spare_vgprs);
  Attempt pull_up(NodeId fetch, int32_t spare_vgprs);
  Slot pull_up_all();
  void pass_taken();

  const Graph* graph_ = nullptr;
  Order* order_ = nullptr;
  Headroom headroom_;
  Buffer<State> states_;
  size_t first_waiting_ = 0;   // Among the graph's fetches.
  size_t first_gathered_ = 0;  // In the order.
  uint16_t round_ = 0;
  bool lacks_vgprs_ = false;
};

}  // namespace kiln::amd::schedule
