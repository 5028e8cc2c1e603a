// Cuts the blocks of a program in SSA form into regions, makes their graphs, and puts the code in the chosen orders.
#pragma once

#include "isa/amd/machine/liveness.h"
#include "isa/amd/schedule/graph.h"

namespace kiln::amd::schedule {

struct Region {
  Interval code;
  Pressure at_entry;
};

class Regions {
 public:
  /// Forgets all orders.
  void begin(Program& program, Liveness& liveness);

  /// Makes the graph of each region of the block in turn, and calls `visit(region)`.
  void for_each_in(uint32_t block, const auto& visit) {
    const Block& whole = program_->blocks[block];
    Region region{{whole.code.first + whole.phi_count, whole.code.last}, liveness_->blocks[block].at_entry};
    for (bool has_code = skip_fixed_code(region); has_code;) {
      const uint32_t end = make_graph(region);
      visit(Region{{region.code.first, end}, region.at_entry});
      // Most blocks have one region, and need not know what is live after it.
      region = {{end, whole.code.last}};
      has_code = skip_fixed_code(region);
      if (has_code) add_live_at_exit(region.at_entry);
    }
  }
  /// Takes instructions from the start of the code, up to one that nothing may pass. Returns where it stopped.
  uint32_t make_graph(const Region& region);
  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// Tells later graphs in which cycle the results of a node can be read.
  void note_arrival(NodeId node, uint32_t cycle);

  /// Chooses an order for the latest graph. The code stays as it is until apply().
  void choose(const Order& order);
  /// Remembers the orders so far, and goes back to them.
  void save() { saved_places_ = places_; }
  void restore() { places_.swap(saved_places_); }
  /// Reorders the code, and brings the liveness up to date.
  void apply();

 private:
  bool skip_fixed_code(Region& rest) const;
  void add_live_at_exit(Pressure& live) const;
  void keep_turns(const Instr& instr, Node& node);
  void add_sources(const Instr& instr, Node& node);
  void add_results(const Instr& instr, Node& node);

  Program* program_ = nullptr;
  Liveness* liveness_ = nullptr;
  Graph graph_;

  static constexpr uint32_t kNoTemp = UINT32_MAX;
  struct Temp {
    /// Values are numbered throughout the program, so a number below the first of the graph is stale.
    uint32_t value = 0;
    uint32_t arrival = 0;
    uint32_t replaces = kNoTemp;  // The phi that it feeds on a back edge.
  };
  Buffer<Temp> temps_;
  uint32_t first_value_ = 0;

  Buffer<uint32_t> places_;  // For each position, where the instruction is now that is to go there.
  Buffer<uint32_t> saved_places_;
  Buffer<Instr> old_code_;
};

}  // namespace kiln::amd::schedule
