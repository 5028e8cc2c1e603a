// Which temporaries are live where, each in the graph of its bank.
#pragma once

#include <span>
#include <vector>

#include "isa/machine/program.h"

namespace kiln::isa {

class Liveness {
 public:
  /// Also sets Operand::dies, and turns instructions whose results nobody reads into Nop.
  void compute(Program& program);
  /// Brings Operand::dies and the pressure up to date after a block's instructions were reordered.
  void refresh(Program& program, uint32_t block);

  /// Intervals of `temps`. What is live in does not include the block's phis; what is live out includes their sources.
  struct Sets {
    PerBank<Interval> in;
    PerBank<Interval> out;
    Pressure at_entry;  // After the phis.
    Pressure peak;
  };
  std::vector<Sets> blocks;
  std::vector<uint32_t> temps;
  std::vector<Pressure> after;  // For each instruction, its unread results included.

  [[nodiscard]] std::span<const uint32_t> live_in(uint32_t block, Bank bank) const {
    return slice(temps, blocks[block].in[bank]);
  }
  [[nodiscard]] std::span<const uint32_t> live_out(uint32_t block, Bank bank) const {
    return slice(temps, blocks[block].out[bank]);
  }
  [[nodiscard]] Pressure peak(Interval range) const;

 private:
  void visit(Program& program, uint32_t block, bool final);
  void add_successors(const Program& program, uint32_t block, Bank bank, bool final);
  void walk(Program& program, uint32_t block, bool final);
  void empty_set();
  bool add(const Operand& source);
  void add_all(const Program& program, std::span<const uint32_t> live, Bank bank);
  bool remove(const Operand& result);
  void forget_removed(Bank bank);
  Interval store(Bank bank);

  // The set that is being carried up a block: `added_` lists all that have been in it since it was emptied.
  std::vector<uint32_t> stamps_;
  uint32_t stamp_ = 0;
  PerBank<std::vector<uint32_t>> added_;
  Pressure pressure_;
};

}  // namespace kiln::isa
