// Where each value of one bank is while the allocator walks, and which registers are free. It keeps both directions of
// that map in step, but it never chooses a register by itself and makes no code.
#pragma once

#include <array>
#include <span>

#include "isa/amd/allocate/affinity.h"
#include "isa/amd/allocate/register_set.h"
#include "isa/amd/allocate/reservations.h"
#include "isa/amd/allocate/snapshots.h"

namespace kiln::amd {

inline constexpr uint32_t kNobody = UINT32_MAX;

class RegisterFile {
 public:
  struct Size {
    int32_t open = 0;       // So many registers cost no occupancy.
    int32_t most = 0;       // So many can be had.
    bool is_tight = false;  // So few are to spare that the gaps between values matter.
  };
  /// The state of the file at one end of an edge.
  struct Snapshot {
    Snapshots<uint32_t>::Id owners;
    RegisterSet free;
  };

  void begin(const Program& program, Bank bank, std::span<Allocated> values, Size size);

  [[nodiscard]] Bank bank() const { return bank_; }
  [[nodiscard]] int32_t size_of(uint32_t temp) const { return program_->temps[temp].size; }
  [[nodiscard]] Register at(uint32_t temp) const { return values_[temp].at; }
  [[nodiscard]] uint32_t owner(Register at) const { return owners_[at]; }
  /// VCC is among them, but lies beyond `open`, so that only those who ask for it get it.
  [[nodiscard]] const RegisterSet& free() const { return free_; }
  [[nodiscard]] int32_t open() const { return size_.open; }
  [[nodiscard]] bool is_tight() const { return size_.is_tight; }
  /// One past the highest register that was ever taken, VCC aside.
  [[nodiscard]] Register top() const { return top_; }
  /// One past the highest register that may have an owner.
  [[nodiscard]] Register extent() const { return bank_ == Bank::Vector ? size_.open : enc::code::kVccHi + 1; }
  /// Until a value has moved, each is in the same register at both ends of every edge.
  [[nodiscard]] bool has_moved() const { return has_moved_; }
  [[nodiscard]] bool fits(const RegisterSet& available, Register at, int32_t size) const {
    return size == 1 ? available.has(at) : (at & (alignment_of(bank_, size) - 1)) == 0 && available.has_all(at, size);
  }

  void occupy(uint32_t temp, Register at, int32_t size) {
    values_[temp].at = static_cast<int16_t>(at);
    const Register end = at + size;
    if (end > top_ && at < size_.most) top_ = end;
    do {
      set_owner(at, temp);
      free_.remove(at);
    } while (++at < end);
  }
  void release(uint32_t temp, int32_t size) { release_at(values_[temp].at, size); }
  /// The same for a caller that knows where the value is.
  void release_at(Register at, int32_t size) {
    const Register end = at + size;
    do {
      set_owner(at, kNobody);
      free_.add(at);
    } while (++at < end);
  }
  /// Releases a value that is about to occupy other registers.
  void lift(uint32_t temp) {
    release(temp, size_of(temp));
    has_moved_ = true;
  }
  /// Opens one more register, which may cost occupancy. Returns false at the limit.
  bool widen();

  Snapshot record();
  void restore(const Snapshot& snapshot);
  /// Calls `visit(temp, at)`, from the lowest register up, for each value of a snapshot that the other does not have in
  /// the same place.
  void for_each_displaced(const Snapshot& snapshot, const Snapshot& other, const auto& visit) const {
    uint32_t visited = kNobody;
    history_.for_each_difference(snapshot.owners, other.owners, [&](uint32_t at) {
      const uint32_t temp = history_.at(snapshot.owners, at);
      if (temp == kNobody || temp == visited) return;
      while (at != 0 && history_.at(snapshot.owners, at - 1) == temp) --at;
      visit(visited = temp, static_cast<Register>(at));
    });
  }
  /// The value must have been live then.
  [[nodiscard]] Register place_in(const Snapshot& snapshot, uint32_t temp) const;

  Reservations reservations;

 private:
  using History = Snapshots<uint32_t>;

  void set_owner(Register at, uint32_t temp) {
    owners_[at] = temp;
    touched_ |= History::page_bit(at);
  }

  const Program* program_ = nullptr;
  Bank bank_ = Bank::Scalar;
  Size size_;
  Register top_ = 0;
  bool has_moved_ = false;
  uint32_t touched_ = 0;  // The pages of owners that may differ from the latest snapshot.
  std::span<Allocated> values_;
  RegisterSet free_;
  std::array<uint32_t, kMaxRegisters> owners_{};
  History history_;
};

}  // namespace kiln::amd
