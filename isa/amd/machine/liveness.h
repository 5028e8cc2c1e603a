// Which temporaries are live where, each in the graph of its bank.
#pragma once

#include <vector>

#include "isa/amd/machine/program.h"
#include "isa/amd/machine/versioned_table.h"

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
  VersionedTable<1> table;  // A bit for each temporary.

  [[nodiscard]] Version live_in(uint32_t block, Bank bank) const { return blocks[block].in[bank].members; }
  [[nodiscard]] Version live_out(uint32_t block, Bank bank) const { return blocks[block].out[bank].members; }
  [[nodiscard]] bool is_live_in(uint32_t block, Bank bank, uint32_t temp) const {
    return table.get(live_in(block, bank), temp) != 0;
  }
  [[nodiscard]] Pressure peak(Interval range) const;

 private:
  void prepare_nest(Program& program, uint32_t nest);
  void visit(Program& program, uint32_t block, bool final);
  Set find_live_out(const Program& program, uint32_t block, Bank bank, bool final);
  void walk(Program& program, uint32_t block, bool final);
  Set unite(const Program& program, Set a, Set b);
  void carry(const PerBank<Set>& sets);
  void apply_edits(const Program& program, Pressure words);

  // The set that is being carried up a block is flat. It differs from what is live out by the lists of edits.
  enum class State : uint8_t { Dead, LiveOut, Added };
  std::vector<State> states_;    // For each temporary.
  PerBank<Set> carried_;         // The version that the states last agreed with.
  std::vector<uint32_t> added_;  // Counts only those that still have that state.
  std::vector<uint32_t> removed_;
};

}  // namespace kiln::amd
