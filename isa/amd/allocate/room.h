// Makes room in the register file for one instruction at a time: by moving values if that is enough, then by opening
// more registers, and last by evicting. It never evicts a source of the instruction, and never moves one that is
// pinned.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "isa/amd/allocate/next_use.h"
#include "isa/amd/allocate/pending_loads.h"
#include "isa/amd/allocate/register_file.h"

namespace kiln::amd {

/// An instruction that is to go before a position of the code.
struct Insertion {
  uint32_t before;
  Instr instr;
  uint32_t filled = kNobody;  // For a fill, the temporary. The source then counts words from the start of its slot.
};

class RoomMaker {
 public:
  /// A run of registers that is wanted. Those of `ignored` count as free.
  struct Request {
    int32_t size;
    const RegisterSet& ignored;
    std::span<const Operand> members{};  // Sources that are to lie there, and cost nothing where they already do.
  };

  RoomMaker(Program& program, RegisterFile& file, const PendingLoads& loads)
      : program_(program), file_(file), loads_(loads), claims_(program.temps.size()) {}

  /// Until the first call of `go_to`, a move inserts no code, since the edges to the block will do it.
  void enter(uint32_t block) {
    block_ = block;
    position_ = program_.blocks[block].code.first;
    at_block_entry_ = true;
  }
  /// Ends the claims of the instruction before.
  void go_to(uint32_t position) {
    position_ = position;
    at_block_entry_ = false;
  }
  [[nodiscard]] uint32_t position() const { return position_; }
  /// This instruction needs the value in a register.
  void claim(uint32_t temp) { claims_[temp].operand_of = position_; }
  /// It needs the value where it is now.
  void pin(uint32_t temp) { claims_[temp].pinned_by = position_; }

  /// Returns a window that holds nothing but ignored registers, and members in their places.
  Register make_room(const Request& request);
  /// Moves a value to free registers, or fills it there if it is in none.
  void relocate(uint32_t temp, Register to);

  /// To the value's next use. Most programs never ask, and so never pay for finding the uses.
  uint64_t distance(uint32_t temp) {
    if (!next_use_) next_use_.emplace(program_, file_.bank());
    return next_use_->distance(temp, block_, position_);
  }
  /// Whether registers have run short so far.
  [[nodiscard]] bool has_weighed_evictions() const { return next_use_.has_value(); }

  /// In the order of the code.
  [[nodiscard]] std::span<const Insertion> insertions() const { return insertions_; }

 private:
  /// Positions of instructions, so that a claim lapses without being cleared.
  struct Claims {
    uint32_t operand_of = kNobody;
    uint32_t pinned_by = kNobody;
  };

  [[nodiscard]] bool is_claimed(uint32_t temp) const { return claims_[temp].operand_of == position_; }
  [[nodiscard]] bool is_pinned(uint32_t temp) const { return claims_[temp].pinned_by == position_; }
  void exchange(uint32_t one, uint32_t other);
  uint64_t gain_of_evicting(uint32_t temp);
  uint64_t cost_of_window(const Request& request, Register start, bool evicts, uint64_t bound);
  Register cheapest_register();
  Register cheapest_window(const Request& request, bool evicts);
  bool move_away(uint32_t temp, const RegisterSet& forbidden);
  [[nodiscard]] uint32_t partner_for_exchange(const Request& request, const RegisterSet& window, int32_t n) const;
  void clear_window(const Request& request, Register start);
  uint32_t furthest_used(const RegisterSet& forbidden);

  Program& program_;
  RegisterFile& file_;
  const PendingLoads& loads_;
  std::vector<Claims> claims_;
  std::optional<NextUse> next_use_;
  std::vector<Insertion> insertions_;
  uint32_t block_ = 0;
  uint32_t position_ = 0;
  bool at_block_entry_ = false;
};

}  // namespace kiln::amd
