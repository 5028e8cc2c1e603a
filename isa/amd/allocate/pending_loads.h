// The allocator's guess at which loads are unfinished. To move such a load's result, or to take a register that it has
// yet to write, is right but costs a wait. So this only steers choices, and the waits are found later and exactly.
#pragma once

#include <array>
#include <vector>

#include "isa/amd/allocate/register_set.h"
#include "isa/amd/machine/program.h"

namespace kiln::amd {

class PendingLoads {
 public:
  explicit PendingLoads(const Program& program) : origins_(program.temps.size()) {}

  [[nodiscard]] bool is_loading(uint32_t temp) const {
    return origins_[temp].position > last_arrived_[origins_[temp].queue];
  }
  /// Free registers that a load has yet to write, because nobody reads that part of its result.
  [[nodiscard]] const RegisterSet& unread() const { return unread_; }

  void note_result(const Instr& load, uint32_t position, const Operand& result, Register at) {
    origins_[result.id] = {position + 1, load.info().unit == enc::Unit::Lds ? 1U : 0U};
    if (!result.dies || !is_loading(result.id) || unread_.has(at)) return;
    unread_parts_.push_back({result.id, at, result.size});
    unread_.add(at, result.size);
  }

  /// Loads of one kind arrive in order, so one that is read vouches for those before it.
  void note_read(uint32_t temp) {
    if (!is_loading(temp)) return;
    last_arrived_[origins_[temp].queue] = origins_[temp].position;
    std::erase_if(unread_parts_, [&](const UnreadPart& part) {
      if (is_loading(part.temp)) return false;
      unread_.remove(part.at, part.size);
      return true;
    });
  }

 private:
  struct Origin {
    uint32_t position;  // Of the load, counted from 1. It is 0 for a value that no load defines.
    uint32_t queue;     // 1 for LDS, 0 for other memory.
  };
  struct UnreadPart {
    uint32_t temp;
    Register at;
    int32_t size;
  };

  std::vector<Origin> origins_;
  std::array<uint32_t, 2> last_arrived_{};  // For each queue, a position.
  RegisterSet unread_;
  std::vector<UnreadPart> unread_parts_;
};

}  // namespace kiln::amd
