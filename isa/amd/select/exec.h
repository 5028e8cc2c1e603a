// Writes EXEC, and remembers what is known about it.
//
// A lane mask says nothing about the lanes that are inactive: its bits there may be anything. That is harmless until
// the mask is tested as a whole or merged into another, and then it must first be cut down to the active lanes. Many
// masks are known to need no such cut. A vector comparison, for one, writes zeros for the inactive lanes.
//
// Such knowledge is relative to one value of EXEC, so it is tagged with an epoch, and counts only while that epoch
// lasts. An epoch ends at every instruction that may leave other lanes active, and at every block that can be entered
// with other lanes than the code before it had. Ending one needlessly costs an instruction; failing to is wrong code.
// A whole-wave stretch that turns all lanes on may do so within an epoch, as long as it asks nothing of this class
// until it restores EXEC by `write`.
#pragma once

#include <vector>

#include "isa/amd/select/builder.h"

namespace kiln::amd {

class Exec {
 public:
  explicit Exec(MachineBuilder& code) : code_(code) {}

  /// EXEC itself, as a source.
  [[nodiscard]] Operand lanes() const { return code_.program().exec(); }
  /// A copy of EXEC.
  Operand save() { return code_.compute_mask(masks::kMove, {lanes()}); }
  Instr& write(MaskOpcode opcode, Operands sources);
  /// Writes a saved mask back, which `known` then gives for the rest of the epoch.
  void restore(Operand saved);
  void end_epoch() { ++epoch_; }
  [[nodiscard]] uint32_t epoch() const { return epoch_; }
  /// An operand that equals EXEC, and so spares saving it, or none.
  [[nodiscard]] Operand known() const { return restored_epoch_ == epoch_ ? restored_ : Operand{}; }

  /// Whether the mask is known to hold no inactive lane.
  [[nodiscard]] bool contains(Operand mask) const;
  void note_contained(Operand mask);
  /// The mask without its inactive lanes. A constant mask is 0 or all ones.
  Operand only_active(Operand mask);

 private:
  MachineBuilder& code_;
  uint32_t epoch_ = 1;
  std::vector<uint32_t> contained_in_;  // For each temporary, the epoch in which it has no inactive lane.
  Operand restored_;
  uint32_t restored_epoch_ = 0;
};

}  // namespace kiln::amd
