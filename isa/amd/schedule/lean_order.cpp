#include "isa/amd/schedule/lean_order.h"

#include <algorithm>

namespace kiln::amd::schedule {

void LeanOrder::take(NodeId node) {
  states_[node].is_taken = true;
  headroom_.count_reads(node);
  order_->push_back(node);
  graph_->for_each_exit(node, [&](const Dependence& edge) {
    if (--states_[edge.to].obstacles == 0) released_.push_back(edge.to);
  });
}

void LeanOrder::take_what_is_free() {
  while (!released_.empty()) {
    const NodeId node = released_.back();
    released_.pop_back();
    if (states_[node].is_taken || graph_->nodes[node].is_pinned) continue;
    const Pressure growth = headroom_.growth(node);
    if (growth[Bank::Vector] <= 0 && growth[Bank::Scalar] <= 0) take(node);
  }
}

void LeanOrder::take_with_operands(NodeId node) {
  for (const Dependence& edge : graph_->entries(node)) {
    if (!states_[edge.from].is_taken) take_with_operands(edge.from);
  }
  if (!states_[node].is_taken) take(node);
  take_what_is_free();
}

void LeanOrder::walk() {
  const Graph& graph = *graph_;
  order_->clear();
  states_.resize(graph.size());
  for (NodeId node = 0; node < graph.size(); ++node)
    states_[node] = {static_cast<uint16_t>(graph.entries(node).size())};

  NodeId first_put_off = 0;
  const auto take_all_before = [&](NodeId end) {
    for (; first_put_off < end; ++first_put_off) {
      if (!states_[first_put_off].is_taken) take_with_operands(first_put_off);
    }
  };
  for (NodeId node = 0; node < graph.size(); ++node) {
    if (states_[node].is_taken) continue;
    if (graph.nodes[node].is_pinned) {
      take_all_before(node + 1);
      continue;
    }
    // A node whose operands were put off must free more than it fills to be worth fetching them.
    const int32_t allowed = states_[node].obstacles == 0 ? 0 : -1;
    if (headroom_.growth(node)[Bank::Vector] <= allowed) take_with_operands(node);
  }
  take_all_before(graph.size());
}

int32_t LeanOrder::run(const Graph& graph, Pressure budget, Order& order) {
  graph_ = &graph;
  order_ = &order;
  graph.source_order(order);
  headroom_.begin(graph, order, budget);
  const Pressure before = headroom_.peak();
  if (before[Bank::Vector] <= budget[Bank::Vector]) return before[Bank::Vector];
  walk();
  headroom_.begin(graph, order, budget);
  const Pressure after = headroom_.peak();
  const bool has_sgprs = after[Bank::Scalar] <= std::max(before[Bank::Scalar], budget[Bank::Scalar]);
  if (has_sgprs && after[Bank::Vector] < before[Bank::Vector]) return after[Bank::Vector];
  graph.source_order(order);
  return before[Bank::Vector];
}

}  // namespace kiln::amd::schedule
