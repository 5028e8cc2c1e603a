// Which temporaries are live where, each in the graph of its bank.
#pragma once

#include <span>
#include <vector>

#include "isa/amd/machine/program.h"
#include "isa/amd/machine/versioned_sets.h"

namespace kiln::amd {

class Liveness {
 public:
  /// Also sets Operand::dies, and turns instructions whose results nobody reads into Nop.
  void compute(Program& program);
  /// Brings Operand::dies and the pressure up to date after a block's instructions were reordered.
  void refresh(Program& program, uint32_t block);

  struct Set {
    Version members{};  // In `table`.
    int32_t words = 0;
  };
  /// What is live in does not include the block's phis; what is live out includes their sources.
  struct Sets {
    PerBank<Set> in;
    PerBank<Set> out;
    Pressure at_entry;  // After the phis.
    Pressure peak;
  };
  std::vector<Sets> blocks;
  VersionedSets table;

  [[nodiscard]] Version live_in(uint32_t block, Bank bank) const { return blocks[block].in[bank].members; }
  [[nodiscard]] Version live_out(uint32_t block, Bank bank) const { return blocks[block].out[bank].members; }
  [[nodiscard]] bool is_live_in(uint32_t block, Bank bank, uint32_t temp) const {
    return table.has(live_in(block, bank), temp);
  }
  [[nodiscard]] Pressure peak(Interval range) const;

 private:
  /// A first look at a loop only finds sets, and a refresh leaves them as they are.
  enum class Walk : uint8_t { FirstLook, Final, Refresh };
  enum class State : uint8_t { Dead, LiveOut, Added };

  void prepare_nest(Program& program, uint32_t nest);
  template <Walk kWalk>
  void visit(Program& program, uint32_t block);
  Set find_live_out(const Program& program, uint32_t block, Bank bank, bool final);
  template <Walk kWalk>
  void walk(Program& program, uint32_t block);
  Set unite(const Program& program, Set a, Set b);
  void carry(Bank bank, Version to);
  void apply_edits(const Program& program, std::span<const uint32_t> added, std::span<const uint32_t> removed);

  // The set that is being carried up a block is flat. It differs from what is live out by the lists of edits.
  Buffer<State> states_;      // For each temporary.
  PerBank<Version> carried_;  // The version that the states last agreed with.
  Buffer<uint32_t> added_;    // Counts only those that still have that state.
  Buffer<uint32_t> removed_;
};

}  // namespace kiln::amd
