// Makes blocks and loops, their edges in both graphs, and the phis where edges meet.
//
// Blocks are made in the order in which they will be laid out, and the current one is always the last. An edge is
// therefore known before its target is, and waits as an Arrival until the target begins. As in program.h, a graph is
// named by the bank that follows it: the scalar one is the linear graph, and the vector one the logical graph.
#pragma once

#include <span>
#include <vector>

#include "isa/amd/select/builder.h"

namespace kiln::amd {

/// An edge that waits for its target. Successor 1 is the one that a block's branch takes.
struct Arrival {
  uint32_t block = kNoBlock;
  uint32_t successor = 0;
  uint32_t first_value = 0;  // In Arrivals::values.
};

/// The edges to one target in one graph. Each carries the same number of values.
struct Arrivals {
  std::vector<Arrival> edges;
  std::vector<Operand> values;

  void add_edge(uint32_t block, uint32_t successor) {
    edges.push_back({block, successor, static_cast<uint32_t>(values.size())});
  }
  [[nodiscard]] size_t values_per_edge() const { return values.size() / edges.size(); }
  void clear() {
    edges.clear();
    values.clear();
  }
};

class Blocks {
 public:
  /// Begins the entry block of an empty program.
  explicit Blocks(MachineBuilder& code);

  /// It is kNoBlock where the wave cannot get.
  [[nodiscard]] uint32_t current() const { return current_; }
  [[nodiscard]] bool reachable(Bank graph) const {
    return current_ != kNoBlock && program_.blocks[current_].is_in(graph);
  }

  /// Makes no block if there is no linear edge to it.
  void begin(std::span<const Arrival> linear, std::span<const Arrival> logical);
  /// The wave goes straight on into a new block, and lanes come along these edges.
  void go_on(std::span<const Arrival> logical);
  /// The same, where the lanes too come from the current block.
  void go_on() { go_on(std::array{Arrival{current_}}); }
  /// An optional branch only saves time, and may be dropped.
  void branch(Opcode opcode, bool optional = false);
  void end();
  /// The value at a position of what the edges carry: a phi, unless they agree.
  Operand merge(const Arrivals& arrivals, uint32_t position, Bank graph);

  /// Goes on into the header of a new loop.
  void begin_loop(uint32_t trips);
  /// Adds a phi to the header. All the scalar ones must come first.
  Operand add_loop_phi(Bank graph, Operand first_value);
  /// The sources are those of the header's phis, in order.
  void add_back_edge(const PerBank<std::vector<Operand>>& sources);
  void end_loop();

 private:
  void link(Bank graph, std::span<const Arrival> arrivals);

  MachineBuilder& code_;
  Program& program_;
  uint32_t current_ = kNoBlock;
  uint32_t loop_ = 0;
  std::vector<Operand> phi_sources_;
};

}  // namespace kiln::amd
