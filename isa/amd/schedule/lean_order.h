// Orders a region for few VGPRs, with no regard to latency.
//
// The walk keeps to the order of the code, with two exceptions. A node that would raise the pressure is put off until
// another needs it, and a node that would not goes as soon as it can.
//
//   %a = load;  %b = load;  %x = add %s, %a;  %y = add %x, %b     =>     %a  %x  %b  %y
#pragma once

#include "isa/amd/schedule/headroom.h"

namespace kiln::amd::schedule {

class LeanOrder {
 public:
  /// Returns the order's peak of VGPRs. It is the order of the code if that is within the budget, or if the new one
  /// needs as many VGPRs, or more SGPRs than both the old one and the budget.
  int32_t run(const Graph& graph, Pressure budget, Order& order);

 private:
  struct State {
    uint16_t obstacles = 0;  // Edges from nodes that have not been taken.
    bool is_taken = false;
  };

  void take(NodeId node);
  void take_with_operands(NodeId node);
  void take_what_is_free();
  void walk();

  const Graph* graph_ = nullptr;
  Order* order_ = nullptr;
  Headroom headroom_;
  Buffer<State> states_;
  Buffer<NodeId> released_;
};

}  // namespace kiln::amd::schedule
