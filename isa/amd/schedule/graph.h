// The dependence graph of a region, which is a run of instructions in one block. Any order of the nodes in which every
// edge points forwards, and which leaves the pinned nodes behind all that came before them, computes the same.
#pragma once

#include <array>
#include <span>

#include "isa/amd/machine/effects.h"
#include "isa/amd/machine/timing.h"

namespace kiln::amd::schedule {

/// Nodes are numbered in the order of the code.
using NodeId = uint16_t;
using Order = Buffer<NodeId>;
inline constexpr NodeId kNoNode = UINT16_MAX;
/// Some steps take time with the square of a region's length, so a longer run is cut.
inline constexpr size_t kMostNodes = 2048;

enum class Kind : uint8_t { Other, ScalarLoad, Lds, Fetch };

struct Node {
  uint32_t position = 0;    // In the code.
  uint32_t first_edge = 0;  // The edges that lead here are adjacent, and so are the reads.
  uint32_t first_read = 0;
  uint32_t last_exit = 0;  // The edges that leave are chained from this one. Edge 0 ends the chain.
  uint32_t available = 0;  // The cycle in which all that it takes from earlier regions is there.
  Timing timing;
  Effects effects;
  PerBank<int16_t> written;  // Words of results.
  PerBank<int16_t> unread;   // Those of them that nobody reads.
  Kind kind = Kind::Other;   // A fetch is any vector memory instruction that returns something.
  /// It writes EXEC, on which nearly all else depends. Instead of an edge from each, it goes ahead of nothing.
  bool is_pinned = false;
  bool keeps_turn = false;  // It is pinned, or it would cost an instruction if it only went ahead to fill a stall.
};

struct Dependence {
  NodeId from = 0;
  NodeId to = 0;
  uint16_t latency = 0;  // 0 if it only keeps the order.
  uint32_t previous_exit = 0;
};

/// A temporary that the region reads or writes.
struct Value {
  NodeId writer = kNoNode;
  NodeId last_reader = kNoNode;
  uint16_t readers = 0;
  uint8_t freed = 0;  // The words that its last read frees: none if it outlives the region.
  Bank bank = Bank::Scalar;
};

class Graph {
 public:
  void clear(Pressure live = {});
  /// Appends a node, with the edges that its effects ask for. Those for its operands may follow.
  [[gnu::always_inline]] Node& add_node(const Program& program, const Instr& instr, uint32_t position,
                                        Effects effects) {
    const auto first_edge = static_cast<uint32_t>(edges.size());
    const auto first_read = static_cast<uint32_t>(reads.size());
    Node& node = nodes.emplace_back(position, first_edge, first_read, 0U, 0U, timing_of(program, instr), effects);
    ++size_;
    if (!instr.is_arithmetic()) note_access(instr, node);
    if (((effects.shared & held_) | effects.exclusive) != 0) add_edges_for(effects, instr);
    return node;
  }
  /// Makes the last node wait for an earlier one.
  [[gnu::always_inline]] void add_edge(NodeId from, uint16_t latency) {
    const NodeId to = size() - 1;
    Dependence& latest = edges[nodes[from].last_exit];
    if (latest.to == to) {
      latest.latency = std::max(latest.latency, latency);
      return;
    }
    edges.emplace_back(from, to, latency, nodes[from].last_exit);
    nodes[from].last_exit = static_cast<uint32_t>(edges.size() - 1);
  }
  /// Returns its number.
  uint32_t add_value(Bank bank, NodeId writer) {
    values.push_back({.writer = writer, .bank = bank});
    return static_cast<uint32_t>(values.size() - 1);
  }
  /// After the last node.
  void finish();

  [[nodiscard]] NodeId size() const { return size_; }
  [[nodiscard]] std::span<const Dependence> entries(NodeId node) const {
    return slice(edges, {nodes[node].first_edge, nodes[node + 1].first_edge});
  }
  void for_each_exit(NodeId node, const auto& visit) const {
    for (uint32_t n = nodes[node].last_exit; n != 0; n = edges[n].previous_exit) visit(edges[n]);
  }
  [[nodiscard]] std::span<const uint32_t> values_read(NodeId node) const {
    return slice(reads, {nodes[node].first_read, nodes[node + 1].first_read});
  }
  void source_order(Order& order) const;
  /// No order ends before this cycle, however many registers it has.
  [[nodiscard]] uint32_t earliest_end(uint32_t start) const;

  Buffer<Node> nodes;  // And one more, which only ends the last one's edges and reads.
  Buffer<Dependence> edges;
  Buffer<Value> values;
  Buffer<uint32_t> reads;  // Each names a value, once for a node.
  Order fetches;
  Order loads;  // Of any kind.
  Pressure at_entry;

 private:
  void note_access(const Instr& instr, Node& node);
  void add_edges_for(Effects effects, const Instr& instr);
  void take_hold(uint32_t resource, const Instr& instr);

  NodeId size_ = 0;
  uint32_t held_ = 0;  // The resources that have a holder: the last node that had one to itself.
  std::array<NodeId, resource::kCount> holders_{};
};

}  // namespace kiln::amd::schedule
