// The allocator's guess at which loads and exports are unfinished. To move such a load's result, or to take a register
// that a load has yet to write or an export to read, is right but costs a wait. So this only steers choices, and the
// waits are found later and exactly.
#pragma once

#include <array>
#include <vector>

#include "isa/amd/allocate/affinity.h"

namespace kiln::amd {

class PendingLoads {
 public:
  void clear() {
    arrived_before_ = {};
    in_use_ = {};
    parts_.clear();
  }

  [[nodiscard]] bool is_loading(const Allocated& value) const {
    return value.queue != kNoQueue && value.life.first >= arrived_before_[value.queue];
  }
  /// Free registers that a load or an export may still be using.
  [[nodiscard]] const RegisterSet& in_use(Bank bank) const { return in_use_[bank]; }

  void note_result(const Instr& load, const Operand& result, Allocated& value) {
    const enc::Unit unit = load.info().unit;
    value.queue = unit == enc::Unit::Smem ? kScalar : unit == enc::Unit::Lds ? kLds : kVector;
    if (result.dies) add({value.life.first, value.queue, result.bank, value.at, result.size});
  }

  void note_exported(Register at, uint32_t position) { add({position, kExport, Bank::Vector, at, 1}); }
  /// Exports are waited for before EXEC changes.
  void note_new_block(uint32_t position) { arrive(kExport, position); }

  /// Loads of one kind arrive in order, so one that is read vouches for those before it. Scalar ones do not, so all
  /// are waited for together.
  void note_read(const Allocated& value, uint32_t position) {
    if (is_loading(value)) arrive(value.queue, value.queue == kScalar ? position : value.life.first + 1);
  }

 private:
  enum : uint8_t { kNoQueue, kScalar, kLds, kVector, kExport, kQueueCount };
  struct Part {
    uint32_t position;
    uint8_t queue;
    Bank bank;
    Register at;
    int32_t size;
  };

  void add(const Part& part) {
    if (in_use_[part.bank].has(part.at)) return;
    parts_.push_back(part);
    in_use_[part.bank].add(part.at, part.size);
  }

  void arrive(uint8_t queue, uint32_t before) {
    arrived_before_[queue] = before;
    if (parts_.empty()) return;
    std::erase_if(parts_, [&](const Part& part) {
      if (part.position >= arrived_before_[part.queue]) return false;
      in_use_[part.bank].remove(part.at, part.size);
      return true;
    });
  }

  std::array<uint32_t, kQueueCount> arrived_before_{};  // For each queue, a position.
  PerBank<RegisterSet> in_use_;
  std::vector<Part> parts_;
};

}  // namespace kiln::amd
