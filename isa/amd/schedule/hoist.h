// Moves loads, with the instructions that compute their addresses, to earlier blocks.
//
//   if (c) { ... %a = load %p ... }             %b = load %q
//   %b = load %q                         =>     if (c) { ... %a = load %p ... }
//
// The blocks are visited upwards. The loads of each take one crossing (crossing.h) and become guests at the end of the
// upper block, which may send them on. An instruction moves only if its effects allow it to pass all in between, and
// its operands are defined above its new place or move with it. It then computes the same for the same lanes.
//
// A vector load crosses only where it is certain to run. A scalar load at a constant offset may also leave an arm, if
// it cannot fault: it reads a buffer whose descriptor has been used before, or it is one that some wave is sure to run.
//
// No block's pressure rises above the budget, and a block with fetches of its own keeps room for them.
#pragma once

#include <vector>

#include "isa/amd/machine/liveness.h"
#include "isa/amd/schedule/crossing.h"

namespace kiln::amd::schedule {

class Hoister {
 public:
  /// Reorders `effects` with the code. Returns whether anything has moved, and the liveness is thus out of date.
  bool run(Program& program, const Liveness& liveness, std::vector<Effects>& effects, Pressure budget);

 private:
  struct BlockState {
    Pressure free;
    uint32_t landing = 0;
    bool has_loads = false;
    std::vector<uint32_t> guests;  // Positions, which tell an order that keeps their dependences.
  };
  struct Temp {
    uint32_t position = 0;  // Of its definition, before anything has moved.
    uint32_t readers = 0;
    uint32_t moving_readers = 0;
    uint32_t proven_at = UINT32_MAX;  // For a descriptor, the first load through it in the block that defines it.
  };
  struct InstrState {
    uint32_t home = 0;              // The block that it is in now.
    uint32_t may_leave = kNoBlock;  // The block that nothing keeps it in, but for the instructions that it reads.
    bool has_left_arm = false;
  };

  void survey(const Liveness& liveness, Pressure budget);
  void visit(uint32_t block);
  [[nodiscard]] bool is_safe(uint32_t position) const;
  void consider(uint32_t position, Effects& passed);
  [[nodiscard]] bool is_worth_moving(uint32_t position) const;
  bool gather(uint32_t position);
  Pressure growth_by_gathered();
  void try_to_move(uint32_t load);
  void rebuild_code();

  Program* program_ = nullptr;
  std::vector<Effects>* effects_ = nullptr;
  Crossings crossings_;
  std::vector<BlockState> blocks_;
  std::vector<Temp> temps_;
  std::vector<InstrState> instrs_;
  std::vector<uint32_t> gathered_;
  std::vector<Instr> new_code_;
  std::vector<Effects> new_effects_;
  Crossing crossing_{};
  Pressure free_;  // Throughout the crossing.
  Pressure taken_;
  uint32_t speculated_ = 0;
  bool has_moved_ = false;
};

}  // namespace kiln::amd::schedule
