#include "isa/amd/schedule/fetch_order.h"

#include <algorithm>

namespace kiln::amd::schedule {
namespace {

/// The most nodes that go up with one fetch.
constexpr size_t kMostGathered = 96;
/// A fetch that has further to go waits: even a busy memory system answers before the wave gets there.
constexpr int32_t kFetchReach = 1000;
/// So many fetches are looked at for a round, which is as many as the counter tells apart.
constexpr size_t kLongestRound = 64;
/// Kept free while a round is filled, for the addresses of the next.
constexpr int32_t kVgprsForNextRound = 4;

}  // namespace

void FetchOrder::find_fetches_above() {
  for (NodeId node = graph_->fetches[0]; node <= graph_->fetches.back(); ++node) {
    int16_t latest = -1;
    for (const Dependence& edge : graph_->entries(node)) {
      const bool awaits_fetch = graph_->nodes[edge.from].kind == Kind::Fetch && edge.latency != 0;
      latest = std::max(latest, static_cast<int16_t>(awaits_fetch ? edge.from : states_[edge.from].fetch_above));
    }
    states_[node].fetch_above = static_cast<NodeId>(latest);
  }
}

bool FetchOrder::belongs_to_next_round(NodeId fetch) const {
  const NodeId above = states_[fetch].fetch_above;
  return above != kNoNode && (!is_taken(above) || states_[above].round == round_);
}

/// Appends the node to the order, after all that it depends on. Returns the slot of what stands in the way.
Slot FetchOrder::gather(NodeId node) {
  const Node& facts = graph_->nodes[node];
  const bool is_store_or_barrier =
      facts.kind != Kind::Fetch && (facts.effects.exclusive & (resource::kLds | resource::kMemory)) != 0;
  if (facts.is_pinned || is_store_or_barrier) return node;
  for (const Dependence& edge : graph_->entries(node)) {
    if (is_taken(edge.from)) continue;
    if (const Slot obstacle = gather(edge.from); obstacle != kNoSlot) return obstacle;
  }
  if (order_->size() - first_gathered_ >= kMostGathered) return static_cast<Slot>((headroom_.oldest() + node) / 2);
  states_[node].round = round_;
  order_->push_back(node);
  return kNoSlot;
}

/// Takes the gathered nodes' registers if there are enough.
FetchOrder::Attempt FetchOrder::take_gathered(NodeId fetch, int32_t spare_vgprs) {
  const std::span gathered = std::span(*order_).subspan(first_gathered_);
  const Slot oldest = headroom_.oldest();
  Attempt attempt;
  for (NodeId node : gathered) {
    headroom_.take(node);
    if (headroom_.free_now(Bank::Scalar) < 0) attempt.obstacle = oldest;
    if (headroom_.free_now(Bank::Vector) < 0) attempt = {oldest, true};
  }
  if (const Slot slot = headroom_.last_shortage(Bank::Vector, fetch, spare_vgprs); slot != kNoSlot) {
    attempt = {slot, true};
  } else if (const Slot scalar_slot = headroom_.last_shortage(Bank::Scalar, fetch, 0); scalar_slot != kNoSlot) {
    attempt.obstacle = scalar_slot;
  }
  if (attempt.obstacle == kNoSlot) return attempt;
  for (auto node = gathered.rbegin(); node != gathered.rend(); ++node) headroom_.put_back(*node);
  return attempt;
}

FetchOrder::Attempt FetchOrder::pull_up(NodeId fetch, int32_t spare_vgprs) {
  if (fetch - headroom_.oldest() > kFetchReach) return {static_cast<Slot>(fetch - kFetchReach)};
  first_gathered_ = order_->size();
  Attempt attempt{gather(fetch)};
  if (attempt.obstacle == kNoSlot) attempt = take_gathered(fetch, spare_vgprs);
  if (attempt.obstacle == kNoSlot) return attempt;
  for (NodeId node : std::span(*order_).subspan(first_gathered_)) states_[node].round = 0;
  order_->resize(first_gathered_);
  return attempt;
}

/// Pulls up as many rounds as it can. Returns the slot that must be passed before more will go.
Slot FetchOrder::pull_up_all() {
  const Order& fetches = graph_->fetches;
  while (true) {
    while (first_waiting_ < fetches.size() && is_taken(fetches[first_waiting_])) ++first_waiting_;
    if (first_waiting_ == fetches.size()) return graph_->size();
    if (belongs_to_next_round(fetches[first_waiting_])) ++round_;
    bool leaves_some = false;
    for (size_t n = first_waiting_; n < std::min(fetches.size(), first_waiting_ + kLongestRound); ++n) {
      if (is_taken(fetches[n])) continue;
      if (n != first_waiting_ && belongs_to_next_round(fetches[n])) {
        leaves_some = true;
        continue;
      }
      const Attempt attempt = pull_up(fetches[n], leaves_some ? kVgprsForNextRound : 0);
      pass_taken();
      lacks_vgprs_ |= attempt.lacks_vgprs;
      if (attempt.obstacle == kNoSlot) continue;
      if (n == first_waiting_) return std::min<Slot>(attempt.obstacle, fetches[n]);
      break;
    }
  }
}

inline void FetchOrder::pass_taken() {
  while (headroom_.oldest() < graph_->size() && is_taken(headroom_.oldest())) headroom_.pass_oldest();
}

FetchOrder::Outcome FetchOrder::run(const Graph& graph, Pressure budget, Order& order) {
  graph_ = &graph;
  order_ = &order;
  headroom_.begin(graph, order, budget);
  order.clear();
  states_.assign(graph.size(), {});
  first_waiting_ = 0;
  round_ = 1;
  lacks_vgprs_ = false;
  find_fetches_above();
  for (Slot obstacle = pull_up_all(); obstacle < graph.size(); obstacle = pull_up_all()) {
    // The next fetch is tried again just before its own turn at the latest, so that it still opens a round.
    do {
      const NodeId node = headroom_.oldest();
      headroom_.take_oldest(node);
      states_[node].round = round_;
      order.push_back(node);
      pass_taken();
    } while (headroom_.oldest() <= obstacle && headroom_.oldest() < graph.fetches[first_waiting_]);
  }
  for (NodeId node = headroom_.oldest(); node < graph.size(); ++node) {
    if (!is_taken(node)) order.push_back(node);
  }
  return {lacks_vgprs_, headroom_.peak()[Bank::Vector]};
}

}  // namespace kiln::amd::schedule
