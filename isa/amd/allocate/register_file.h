// Where each value of one bank is while the allocator walks, and which registers are free. It keeps both directions of
// that map in step and finds free registers, but it never moves a value by itself and makes no code.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "isa/amd/allocate/affinity.h"
#include "isa/amd/allocate/register_set.h"
#include "isa/amd/machine/versioned_table.h"

namespace kiln::amd {

inline constexpr uint32_t kNobody = UINT32_MAX;

class RegisterFile {
 public:
  struct Size {
    int32_t open;   // So many registers cost no occupancy.
    int32_t most;   // So many can be had.
    bool is_tight;  // So few are to spare that the gaps between values matter.
  };
  RegisterFile(const Program& program, Bank bank, Affinity& affinity, Size size);

  [[nodiscard]] Bank bank() const { return bank_; }
  [[nodiscard]] int32_t size_of(uint32_t temp) const { return program_.temps[temp].size; }
  [[nodiscard]] int32_t alignment_of(int32_t size) const { return bank_ == Bank::Vector ? 1 : size > 2 ? 4 : size; }
  [[nodiscard]] Location location(Register at) const { return static_cast<Location>(first_register(bank_) + at); }

  /// kNoRegister for a value that is evicted, dead or not yet defined.
  [[nodiscard]] Register at(uint32_t temp) const { return values_[temp].at; }
  [[nodiscard]] uint32_t owner(Register at) const { return owners_[at]; }
  /// Whether it has ever been evicted, and so needs a slot.
  [[nodiscard]] bool is_spilled(uint32_t temp) const { return values_[temp].spilled; }
  [[nodiscard]] bool has_spills() const { return has_spills_; }
  [[nodiscard]] const RegisterSet& free() const { return free_; }
  /// Free registers that some later value would like.
  [[nodiscard]] const RegisterSet& awaited() const { return awaited_; }
  [[nodiscard]] int32_t open() const { return open_; }
  [[nodiscard]] int32_t most() const { return most_; }
  /// One past the highest register that was ever taken, VCC aside.
  [[nodiscard]] Register top() const { return top_; }

  void occupy(uint32_t temp, Register at);
  void release(uint32_t temp);
  void evict(uint32_t temp);
  void evict_all();
  /// Opens one more register, which may cost occupancy. Returns false at the limit.
  bool widen();
  [[noreturn]] void give_up() const;

  [[nodiscard]] bool fits(const RegisterSet& available, Register at, int32_t size) const {
    return at >= 0 && at % alignment_of(size) == 0 && available.has_all(at, size);
  }
  /// A run of open registers, or kNoRegister. It is never VCC, which goes only to those who ask for it.
  [[nodiscard]] Register find_free(const RegisterSet& available, int32_t size) const;
  /// The same, but first where the values' webs want to be, and then the preferred register.
  Register follow_wishes(std::span<const Operand> temps, const RegisterSet& available, int32_t size,
                         Register preferred = kNoRegister);

  /// Takes a snapshot of all places, at the cost of what has moved since the last one.
  Version record_places();
  /// Goes back to a snapshot. Nothing may have moved since the last one was taken.
  void restore_places(Version places);
  [[nodiscard]] Register place_in(Version places, uint32_t temp) const {
    return static_cast<Register>(snapshots.get(places, temp)) + kNoRegister;
  }
  VersionedTable<8> snapshots;  // For each temporary, its register counted from 1.

 private:
  struct Value {
    Register at = kNoRegister;
    Register recorded = kNoRegister;  // Where the last snapshot has it.
    bool spilled = false;
  };

  void set_place(uint32_t temp, Register at);

  const Program& program_;
  const Bank bank_;
  Affinity& affinity_;
  int32_t open_;
  const int32_t most_;
  const bool tuples_from_top_;
  Register top_ = 0;
  bool has_spills_ = false;
  std::vector<Value> values_;
  std::array<uint32_t, kMaxRegisters> owners_;
  RegisterSet free_;
  RegisterSet awaited_;
  Version recorded_{};           // The last snapshot.
  std::vector<uint32_t> moved_;  // Every temporary that is elsewhere now, and perhaps some that have moved back.
};

}  // namespace kiln::amd
