#include "isa/amd/schedule/issue_order.h"

#include <algorithm>
#include <utility>

namespace kiln::amd::schedule {
namespace {

/// The deadline of a region's end. It leaves room below for the longest chain.
constexpr uint32_t kEnd = 1U << 30;

/// Memory often takes longer than the table says, and scalar loads should go in bursts that share a wait. So deadlines
/// allow this many quarters of a load's latency.
constexpr uint32_t kScalarQuarters = 12;
constexpr uint32_t kVectorQuarters = 6;
/// A node's place in the base order counts for so many quarters against the length of the chains that follow it. On
/// real shaders less gains nothing, and more leaves long chains until nothing is left to fill their stalls.
constexpr uint32_t kQuartersByPlace = 1;

/// How many slots ahead of its turn anything but a fetch may go, which is enough to fill the wait for one.
constexpr uint32_t kReach = 300;
/// A node that is further ahead than this is not urgent, and leaves some registers to those that are.
constexpr uint32_t kNear = 40;
constexpr int32_t kSpareSgprs = 8;
constexpr int32_t kSpareVgprs = 2;

/// A scalar load belongs to a burst if it is issued within so many cycles of the last one, or is due within so many of
/// the first.
constexpr uint32_t kBurstGap = 4;
constexpr uint32_t kAsUrgent = 10;

uint32_t quarters_of_lead(Kind kind) {
  return kind == Kind::Other ? 4 : kind == Kind::ScalarLoad ? kScalarQuarters : kVectorQuarters;
}

}  // namespace

[[gnu::always_inline]] inline void IssueOrder::Queue::push(uint32_t key, NodeId node) {
  const uint64_t item = uint64_t{key} << 32 | node;
  uint64_t* place = items_.extend(1);
  for (; place[-1] < item; --place) *place = place[-1];
  *place = item;
}

inline NodeId IssueOrder::Queue::pop() {
  const auto node = static_cast<NodeId>(items_.back());
  items_.pop_back();
  return node;
}

/// All that the node depends on has been issued.
[[gnu::always_inline]] inline void IssueOrder::release(NodeId node) {
  const State& state = states_[node];
  const bool stalls = state.earliest > now_;
  (stalls ? stalled_ : ready_).push(stalls ? state.earliest : state.deadline, node);
}

void IssueOrder::set_deadlines() {
  uint32_t cycles_after = 0;
  for (Slot slot = graph_->size(); slot-- > 0;) {
    const NodeId id = (*base_)[slot];
    const Node& node = graph_->nodes[id];
    const uint32_t quarters = quarters_of_lead(node.kind);
    cycles_after += node.timing.issue;
    uint32_t deadline = kEnd - cycles_after * kQuartersByPlace / 4;
    // A result that only later regions read may be wanted at once.
    if (node.written.items != node.unread.items)
      deadline = std::min(deadline, kEnd - node.timing.latency * quarters / 4);
    graph_->for_each_exit(id, [&](const Dependence& edge) {
      deadline = std::min(deadline, states_[edge.to].deadline - edge.latency * quarters / 4);
    });
    // To fill M0 frees a launch register, which a pointer often wants for its upper half.
    if ((node.effects.exclusive & resource::kM0) != 0) deadline = 0;
    const size_t obstacles = graph_->entries(id).size();
    states_[id] = {deadline, node.available, static_cast<uint16_t>(obstacles)};
    if (obstacles == 0) release(id);
  }
}

inline void IssueOrder::park(NodeId node, Slot until) {
  states_[node].next_parked = std::exchange(parked_[until], node);
}

inline void IssueOrder::wake(Slot slot) {
  for (NodeId node = parked_[slot]; node != kNoNode; node = states_[node].next_parked)
    ready_.push(states_[node].deadline, node);
}

/// A late scalar load would also hold up the readers of those before it, so it waits too unless it is as urgent.
inline bool IssueOrder::must_await_scalar_loads(NodeId node) const {
  if (now_ >= scalar_loads_.all_done) return false;
  if (states_[node].scalar_load > scalar_loads_.awaited) return true;
  return graph_->nodes[node].kind == Kind::ScalarLoad && now_ > scalar_loads_.last_start + kBurstGap &&
         states_[node].deadline > scalar_loads_.first_deadline + kAsUrgent;
}

/// Whether the node may go ahead of its turn. If not, it is parked.
[[gnu::always_inline]] inline bool IssueOrder::has_room(NodeId id) {
  const Node& node = graph_->nodes[id];
  const Slot slot = headroom_.slot_of(id);
  const uint32_t distance = slot - headroom_.oldest();
  if (node.keeps_turn || (distance > kReach && node.kind != Kind::Fetch)) {
    park(id, node.keeps_turn ? slot : slot - kReach);
    return false;
  }
  const Pressure growth = headroom_.growth(id);
#pragma GCC unroll 2
  for (Bank bank : kBanks) {
    if (growth[bank] <= 0) continue;
    const bool is_far = distance > kNear && node.kind != Kind::Fetch;
    const int32_t spare = !is_far ? 0 : bank == Bank::Scalar ? kSpareSgprs : kSpareVgprs;
    const Slot shortage = headroom_.last_shortage(bank, slot, growth[bank] + spare);
    if (shortage == kNoSlot) continue;
    // A distant node is not tried again at every step.
    const uint32_t until = std::max<uint32_t>(shortage + 1, headroom_.oldest() + distance / 4);
    park(id, static_cast<Slot>(std::min<uint32_t>(until, slot)));
    if (bank == Bank::Vector) vgprs_short_until_ = std::max(vgprs_short_until_, slot);
    return false;
  }
  return true;
}

inline void IssueOrder::note_scalar_loads(NodeId node) {
  ScalarLoads& loads = scalar_loads_;
  // Where a wait is free, it goes before the load.
  if (now_ >= loads.all_done) {
    loads.awaited = loads.issued;
    loads.first_deadline = kEnd;
  }
  ++loads.issued;
  loads.last_start = now_;
  loads.all_done = now_ + graph_->nodes[node].timing.latency;
  loads.first_deadline = std::min(loads.first_deadline, states_[node].deadline);
  graph_->for_each_exit(node, [&](const Dependence& edge) {
    if (edge.latency != 0) states_[edge.to].scalar_load = loads.issued;
  });
}

[[gnu::always_inline]] inline void IssueOrder::issue(NodeId id) {
  const Node& node = graph_->nodes[id];
  if (node.kind == Kind::ScalarLoad) note_scalar_loads(id);
  const uint32_t start = states_[id].earliest = now_;
  now_ += node.timing.issue;
  states_[id].is_issued = true;
  graph_->for_each_exit(id, [&](const Dependence& edge) {
    State& follower = states_[edge.to];
    follower.earliest = std::max(follower.earliest, start + edge.latency);
    if (--follower.obstacles == 0) release(edge.to);
  });
}

IssueOrder::Outcome IssueOrder::run(const Graph& graph, const Order& base, Pressure budget, uint32_t start,
                                    Order& order) {
  graph_ = &graph;
  base_ = &base;
  now_ = start;
  scalar_loads_ = {};
  vgprs_short_until_ = 0;
  headroom_.begin(graph, base, budget);
  states_.resize(graph.size());
  parked_.assign(graph.size() + 1, kNoNode);
  ready_.clear();
  stalled_.clear();
  order.clear();
  set_deadlines();
  bool lacks_vgprs = false;
  while (headroom_.oldest() < graph.size()) {
    if (ready_.empty() && stalled_.least_key() > now_) {
      now_ = stalled_.least_key();
      lacks_vgprs |= vgprs_short_until_ > headroom_.oldest();
    }
    while (stalled_.least_key() <= now_) {
      const NodeId node = stalled_.pop();
      ready_.push(states_[node].deadline, node);
    }
    const NodeId node = ready_.pop();
    if (must_await_scalar_loads(node)) {
      stalled_.push(scalar_loads_.all_done, node);
      continue;
    }
    const bool is_oldest = headroom_.slot_of(node) == headroom_.oldest();
    if (!is_oldest && !has_room(node)) continue;
    is_oldest ? headroom_.take_oldest(node) : headroom_.take(node);
    issue(node);
    order.push_back(node);
    if (!is_oldest) continue;
    do {
      headroom_.pass_oldest();
      wake(headroom_.oldest());
    } while (headroom_.oldest() < graph.size() && states_[base[headroom_.oldest()]].is_issued);
  }
  return {now_, lacks_vgprs, headroom_.peak()[Bank::Vector]};
}

}  // namespace kiln::amd::schedule
