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
// it cannot fault: it loads a descriptor that lies within its set, or reads a buffer whose descriptor has been used
// before, or some wave is sure to run it.
//
// By an estimate (estimate.h), no move costs occupancy, and a block with loads of its own keeps room for them.
#pragma once

#include <vector>

#include "isa/amd/machine/limits.h"
#include "isa/amd/schedule/crossing.h"
#include "isa/amd/schedule/estimate.h"

namespace kiln::amd::schedule {

class Hoister {
 public:
  /// Takes SSA form. Any liveness is out of date afterwards. Returns whether it has moved anything.
  bool run(Program& program, const VgprSteps& steps, int32_t sgpr_budget);

 private:
  struct BlockState {
    Pressure free;  // For values that pass through.
    Pressure kept;  // Besides those, for its own loads and its guests.
    uint32_t landing = 0;
    uint32_t loads_end = 0;        // The position after its last load, or 0 if it has none.
    std::vector<uint32_t> guests;  // Positions, which tell an order that keeps their dependences.
  };
  struct InstrState {
    uint32_t home = 0;                // The block that it is in now.
    uint32_t may_leave = kNoBlock;    // The block that nothing keeps it in, but for the instructions that it reads.
    uint32_t proven_at = UINT32_MAX;  // If it defines a descriptor: the first load through that, in the same block.
    bool has_left_arm = false;
    bool stays = false;  // A v_permlane* reads it, and relies on it to stand between itself and any v_cmpx.
  };

  void survey(uint32_t block, Pressure budget, uint32_t loads_end);
  void visit(uint32_t block);
  [[nodiscard]] bool is_safe(uint32_t position) const;
  void consider(uint32_t position, Effects& passed);
  [[nodiscard]] bool is_worth_moving(uint32_t position) const;
  bool gather(uint32_t position);
  Pressure growth_by_gathered();
  void try_to_move(uint32_t load);
  void keep_staying(Interval positions, uint32_t block);
  void rebuild_code();
  [[nodiscard]] uint32_t definition_of(const Operand& temp) const { return estimate_.temps[temp.id].defined_at; }

  Program* program_ = nullptr;
  Buffer<Effects> effects_;
  PressureEstimate estimate_;
  Crossings crossings_;
  std::vector<BlockState> blocks_;
  std::vector<uint32_t> moving_readers_;  // For each temporary.
  Buffer<InstrState> instrs_;
  Buffer<uint32_t> gathered_;
  Buffer<Instr> new_code_;
  Crossing crossing_{};
  Pressure free_;  // Throughout the crossing.
  Pressure taken_;
  uint32_t speculated_ = 0;
  bool has_moved_ = false;
};

}  // namespace kiln::amd::schedule
