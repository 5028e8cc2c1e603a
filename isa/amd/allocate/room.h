// Makes room in a register file for one instruction at a time: by moving a few values if that is enough, then by
// opening more registers, and last by packing the whole file anew.
#pragma once

#include <span>
#include <vector>

#include "isa/amd/allocate/choose.h"
#include "isa/amd/allocate/footprint.h"
#include "isa/amd/allocate/pending_loads.h"

namespace kiln::amd {

/// An instruction that is to go before a position of the code.
struct Insertion {
  uint32_t before;
  Instr instr;
};

/// One of these serves one instruction or phi, at the chooser's position. Its moves may reallocate Program::operands.
class RoomMaker {
 public:
  struct Context {
    Program& program;
    Affinity& affinity;
    Chooser& chooser;
    const PendingLoads& loads;
    std::vector<Insertion>& insertions;
  };

  /// The instruction's sources must all be in the file. For a phi, values move without code, since the edges will do
  /// it.
  RoomMaker(const Context& context, RegisterFile& file, const Instr& instr);

  /// Brings the members of each group side by side.
  void gather_groups();
  /// Sees to a run of registers that holds nothing but sources which the results may overwrite.
  void make_room_for_results(int32_t size);

 private:
  /// A run that is wanted, either for the members of a group or for results.
  struct Request {
    int32_t size;
    std::span<const Operand> members{};
  };

  void add_move(Opcode opcode, Pseudo pseudo, std::span<const Operand> to, std::span<const Operand> from);
  void relocate(uint32_t temp, Register to);
  void exchange(uint32_t one, uint32_t other);
  bool move_away(uint32_t temp, Register start, int32_t size);
  [[nodiscard]] bool is_in_place(std::span<const Operand> members) const;
  [[nodiscard]] uint32_t cost_of_moving(uint32_t temp) const;
  uint32_t cost_of_window(const Request& request, Register start, uint32_t bound);
  Register cheapest_window(const Request& request);
  bool gather(std::span<const Operand> members);
  [[nodiscard]] uint32_t partner_for_exchange(Register start, int32_t size) const;
  bool clear_for_results(int32_t size);
  void repack_file(Footprint footprint);

  const Context& context_;
  RegisterFile& file_;
  const Instr instr_;
  const bool is_phi_;
  std::vector<Operand> sources_;
  RegisterSet pinned_;    // Groups that are in their place.
  RegisterSet reusable_;  // Sources that the results may overwrite.
};

}  // namespace kiln::amd
