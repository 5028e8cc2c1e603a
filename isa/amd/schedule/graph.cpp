#include "isa/amd/schedule/graph.h"

#include <bit>
#include <numeric>

namespace kiln::amd::schedule {
namespace {

Kind kind_of(const Instr& instr) {
  switch (instr.info().unit) {
    case enc::Unit::Smem: return Kind::ScalarLoad;
    case enc::Unit::Lds: return Kind::Lds;
    case enc::Unit::Vmem: return instr.result_count != 0 ? Kind::Fetch : Kind::Other;
    default: return Kind::Other;
  }
}

}  // namespace

void Graph::clear(Pressure live) {
  nodes.clear();
  edges.assign(1, Dependence{.to = kNoNode});
  values.clear();
  reads.clear();
  fetches.clear();
  loads.clear();
  size_ = 0;
  at_entry = live;
  held_ = 0;
}

/// The last node follows all that have used the resource since its holder.
void Graph::take_hold(uint32_t resource, const Instr& instr) {
  const NodeId last = size_ - 1;
  NodeId& holder = holders_[std::countr_zero(resource)];
  // A read-only load may pass any store on its way up, but a store below it may be to its memory. So may another
  // wave's store after a barrier.
  const uint32_t users = resource == resource::kMemory ? resource | resource::kUnwrittenMemory : resource;
  const bool awaits_lds =
      resource == resource::kLds && instr.is(Pseudo::Barrier) && (instr.immediate & barrier::kShared) != 0;
  if (resource == resource::kExec) {
    nodes[last].is_pinned = nodes[last].keeps_turn = true;
  } else {
    for (NodeId n = (held_ & resource) != 0 ? holder : 0; n < last; ++n) {
      const Node& user = nodes[n];
      if (((user.effects.shared | user.effects.exclusive) & users) == 0) continue;
      add_edge(n, awaits_lds && user.kind == Kind::Lds ? user.timing.latency : 0);
    }
  }
  holder = last;
  held_ |= resource;
}

void Graph::add_edges_for(Effects effects, const Instr& instr) {
  for (uint32_t wanted = (effects.shared | effects.exclusive) & held_; wanted != 0; wanted &= wanted - 1)
    add_edge(holders_[std::countr_zero(wanted)], 0);
  for (uint32_t taken = effects.exclusive; taken != 0; taken &= taken - 1) take_hold(taken & -taken, instr);
}

void Graph::note_access(const Instr& instr, Node& node) {
  node.kind = kind_of(instr);
  if (node.kind == Kind::Fetch) fetches.push_back(size_ - 1);
  if (node.kind != Kind::Other && instr.result_count != 0) loads.push_back(size_ - 1);
}

void Graph::finish() {
  nodes.push_back(
      {.first_edge = static_cast<uint32_t>(edges.size()), .first_read = static_cast<uint32_t>(reads.size())});
}

void Graph::source_order(Order& order) const {
  order.resize(size_);
  std::iota(order.begin(), order.end(), NodeId{0});
}

uint32_t Graph::earliest_end(uint32_t start) const {
  std::array<uint32_t, kMostNodes> starts;
  uint32_t by_issue = start;
  uint32_t by_latency = start;
  for (NodeId n = 0; n < size_; ++n) {
    starts[n] = std::max(start, nodes[n].available);
    for (const Dependence& edge : entries(n)) starts[n] = std::max(starts[n], starts[edge.from] + edge.latency);
    by_issue += nodes[n].timing.issue;
    by_latency = std::max(by_latency, starts[n]);
  }
  return std::max(by_issue, by_latency);
}

}  // namespace kiln::amd::schedule
