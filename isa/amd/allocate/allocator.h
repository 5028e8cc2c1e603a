// The state of one bank's allocation. Each file named below defines one group of its functions.
#pragma once

#include <optional>
#include <vector>

#include "isa/amd/allocate/affinity.h"
#include "isa/amd/allocate/allocate.h"
#include "isa/amd/allocate/next_use.h"
#include "isa/amd/allocate/parallel_copy.h"
#include "isa/amd/allocate/register_set.h"

namespace kiln::amd {

class Allocator {
 public:
  Allocator(Program& program, const Liveness& liveness, const Limits& limits, Bank bank);
  void run();

 private:
  static constexpr uint32_t kNobody = UINT32_MAX;

  struct TempState {
    Register at = kNoRegister;
    Register recorded = kNoRegister;  // Where it is in `recorded_`.
    uint32_t operand_of = kNobody;    // The position of the instruction that needs it in a register now.
    uint32_t pinned_by = kNobody;     // The same, if it may not even move.
    uint32_t slot = 0;
    bool spilled = false;
    bool from_lds = false;
    uint32_t load = 0;  // If a load has defined it: one more than its position.
  };

  /// Versions of `places_`.
  struct Boundaries {
    Version entry{};  // After the phis.
    Version exit{};
  };

  /// A run of registers that is wanted. Those of `ignored` count as free.
  struct Request {
    int32_t size;
    const RegisterSet& ignored;
    std::span<const Operand> members{};  // Sources that are to lie there, and cost nothing where they already do.
  };

  /// An instruction that goes before a position of the code.
  struct Insertion {
    uint32_t before;
    Instr instr;
    uint32_t filled = kNobody;  // The temporary from whose slot the source counts.
  };

  /// A result of a load that nobody reads.
  struct UnreadPart {
    uint32_t temp;
    Register at;
  };

  /// Loads of one kind arrive in order, so one that has been read vouches for those before it.
  [[nodiscard]] bool is_loading(const TempState& temp) const {
    return temp.load > last_arrived_[temp.from_lds ? 1 : 0];
  }

  // allocate.cpp
  void enter_block();
  void inherit_registers();
  void place_phis();
  void prepare_loop();
  void visit(const Instr& instr);
  void note_arrival(const TempState& loaded);
  void load_sources(const Instr& instr);
  void gather_group(uint32_t first_operand, uint32_t count);
  Register tied_register(const Instr& instr);
  Register preferred_register(const Instr& instr);
  [[nodiscard]] Register register_for_pair(const RegisterSet& available) const;
  void place_results(const Instr& instr, uint32_t first_operand, uint32_t count, const RegisterSet& reusable);

  // registers.cpp
  [[nodiscard]] int32_t size_of(uint32_t temp) const { return program_.temps[temp].size; }
  [[nodiscard]] int32_t alignment_of(int32_t size) const { return bank_ == Bank::Vector ? 1 : size > 2 ? 4 : size; }
  [[nodiscard]] Location location(Register at) const { return static_cast<Location>(first_register(bank_) + at); }
  [[nodiscard]] bool fits(const RegisterSet& available, Register at, int32_t size) const {
    return at >= 0 && at % alignment_of(size) == 0 && available.has_all(at, size);
  }
  [[nodiscard]] Register place_in(Version places, uint32_t temp) const {
    return static_cast<Register>(places_.get(places, temp)) + kNoRegister;
  }
  Version record_places();
  void restore_places(Version places);
  void set_place(uint32_t temp, Register at);
  void occupy(uint32_t temp, Register at);
  void release(uint32_t temp);
  void evict(uint32_t temp);
  void evict_all();
  void relocate(uint32_t temp, Register to);
  void exchange(uint32_t one, uint32_t other);
  [[nodiscard]] Register find_free(const RegisterSet& available, int32_t size) const;
  Register follow_wishes(std::span<const Operand> temps, const RegisterSet& available, int32_t size,
                         Register preferred = kNoRegister);
  Register make_room(const Request& request);
  uint64_t cost_of_window(const Request& request, Register start, bool evicts, uint64_t bound);
  Register cheapest_window(const Request& request, bool evicts);
  Register cheapest_register();
  uint64_t gain_of_evicting(uint32_t temp);
  [[nodiscard]] uint32_t partner_for_exchange(const Request& request, const RegisterSet& window, int32_t n) const;
  void clear_window(const Request& request, Register start);
  uint32_t furthest_used(const RegisterSet& forbidden);
  bool move_away(uint32_t temp, const RegisterSet& forbidden);
  bool widen();
  uint64_t distance(uint32_t temp) {
    if (!next_use_) next_use_.emplace(program_, bank_);
    return next_use_->distance(temp, block_, position_);
  }
  [[noreturn]] void give_up() const;

  // edges.cpp
  void assign_slots();
  void resolve_edges();
  void resolve_edge(uint32_t from, Edge& edge, bool is_taken_branch);
  [[nodiscard]] Location slot_of(uint32_t temp) const { return static_cast<Location>(kFirstSlot + temps_[temp].slot); }
  void insert_moves_and_stores();

  Program& program_;
  const Liveness& liveness_;
  const Bank bank_;
  const bool force_spill_;
  int32_t most_;      // Registers below this can be had.
  int32_t open_ = 0;  // Those below this are in use; more cost occupancy.
  Register top_ = 0;  // One past the highest that was taken.
  bool tuples_from_top_ = false;
  Affinity affinity_;
  std::optional<NextUse> next_use_;

  std::vector<TempState> temps_;
  std::array<uint32_t, 2> last_arrived_{};
  bool forms_pairs_ = false;
  Register last_of_pair_ = 0;  // The latest result of an instruction that could be one of a pair.
  std::array<uint32_t, kMaxRegisters> owners_{};
  RegisterSet usable_;  // The open ones, and VCC.
  RegisterSet free_;
  RegisterSet awaited_;  // Free, but some later value would like them.
  RegisterSet unread_;   // Free, but a load has yet to write them, so whoever takes one must wait.
  std::vector<UnreadPart> unread_parts_;
  VersionedTable<8> places_;  // For each temporary, its register counted from 1.
  Version recorded_{};
  std::vector<uint32_t> moved_;  // Since then, at least.
  std::vector<Boundaries> boundaries_;
  std::vector<int32_t> loop_peaks_;
  std::vector<Insertion> insertions_;
  std::vector<WordMove> moves_;
  uint32_t block_ = 0;
  uint32_t position_ = 0;
  bool at_block_entry_ = false;  // The edges do the moving, so nothing is inserted.
};

}  // namespace kiln::amd
