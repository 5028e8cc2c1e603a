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

void Graph::clear() {
  nodes.clear();
  edges.assign(1, Dependence{.to = kNoNode});
  values.clear();
  reads.clear();
  fetches.clear();
  size_ = 0;
  held_ = 0;
}

inline void Graph::follow_holders(Effects effects) {
  for (uint32_t wanted = (effects.shared | effects.exclusive) & held_; wanted != 0; wanted &= wanted - 1)
    add_edge(holders_[std::countr_zero(wanted)], 0);
}

/// The last node follows all that have used the resource since its holder.
void Graph::take_hold(uint32_t resource, const Instr& instr) {
  const NodeId last = size_ - 1;
  NodeId& holder = holders_[std::countr_zero(resource)];
  // A read-only load may pass any store on its way up, but a store below it may be to its memory. So may another
  // wave's store after a barrier.
  const uint32_t users = resource == resource::kMemory ? resource | resource::kUnwrittenMemory : resource;
  const bool awaits_lds = resource == resource::kLds && instr.is(Pseudo::Barrier);
  if (resource == resource::kExec) {
    nodes[last].is_pinned = true;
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

Node& Graph::add_node(const Program& program, const Instr& instr, uint32_t position, Effects effects) {
  Node& node = nodes.emplace_back();
  node.position = position;
  node.first_edge = static_cast<uint32_t>(edges.size());
  node.first_read = static_cast<uint32_t>(reads.size());
  node.timing = timing_of(program, instr);
  node.effects = effects;
  node.kind = kind_of(instr);
  if (node.kind == Kind::Fetch) fetches.push_back(size_);
  ++size_;
  follow_holders(effects);
  for (uint32_t taken = effects.exclusive; taken != 0; taken &= taken - 1) take_hold(taken & -taken, instr);
  return node;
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

void GraphMaker::begin(const Program& program, std::span<const Effects> effects) {
  program_ = &program;
  effects_ = effects;
  arrivals.assign(program.temps.size(), 0);
  value_of_.assign(program.temps.size(), 0);
  first_value_ = 1;
}

inline void GraphMaker::add_sources(const Instr& instr, Node& node, Graph& graph) {
  const NodeId reader = graph.size() - 1;
  for (const Operand& source : program_->sources(instr)) {
    if (!source.is_temp()) continue;
    if (value_of_[source.id] < first_value_) {
      value_of_[source.id] = first_value_ + static_cast<uint32_t>(graph.values.size());
      graph.values.push_back({.bank = source.bank});
    }
    const uint32_t number = value_of_[source.id] - first_value_;
    Value& value = graph.values[number];
    if (source.dies) {
      value.freed = source.size;
      graph.at_exit[source.bank] -= source.size;
    }
    if (value.last_reader == reader) continue;
    value.last_reader = reader;
    graph.reads.push_back(number);
    if (value.writer != kNoNode) {
      graph.add_edge(value.writer, graph.nodes[value.writer].timing.latency);
    } else {
      node.available = std::max(node.available, arrivals[source.id]);
    }
  }
}

inline void GraphMaker::add_results(const Instr& instr, Node& node, Graph& graph) {
  for (const Operand& result : program_->results(instr)) {
    if (!result.is_temp()) continue;
    node.written[result.bank] += result.size;
    if (result.dies) {
      node.unread[result.bank] += result.size;
      continue;
    }
    graph.at_exit[result.bank] += result.size;
    value_of_[result.id] = first_value_ + static_cast<uint32_t>(graph.values.size());
    graph.values.push_back({.writer = static_cast<NodeId>(graph.size() - 1), .bank = result.bank});
  }
}

uint32_t GraphMaker::make(Interval code, Pressure at_entry, Graph& graph) {
  graph.clear();
  graph.at_exit = at_entry;
  uint32_t at = code.first;
  for (; at < code.last && graph.size() < kMostNodes && !effects_[at].keeps_its_place(); ++at) {
    const Instr& instr = program_->code[at];
    if (instr.is(Pseudo::Nop)) continue;
    Node& node = graph.add_node(*program_, instr, at, effects_[at]);
    add_sources(instr, node, graph);
    add_results(instr, node, graph);
  }
  graph.finish();
  first_value_ += static_cast<uint32_t>(graph.values.size());
  return at;
}

}  // namespace kiln::amd::schedule
