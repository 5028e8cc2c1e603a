// Chooses among the free registers so that few moves will be needed later. A value goes where its web or its cluster is
// meant to be, and otherwise to a register that nobody is promised while it lives.
#pragma once

#include <span>

#include "isa/amd/allocate/clusters.h"
#include "isa/amd/allocate/register_file.h"

namespace kiln::amd {

class Chooser {
 public:
  Chooser(Affinity& affinity, Clusters& clusters) : affinity_(affinity), clusters_(clusters) {}

  /// From call to call, positions must not decrease.
  void go_to(uint32_t position) { position_ = position; }
  [[nodiscard]] uint32_t position() const { return position_; }

  /// Where the temporary's web or cluster has been, or is planned to be. kNoRegister if neither is known.
  Register wish(uint32_t temp);
  /// The start of a run for temporaries that lie side by side, or kNoRegister if none of them has a wish that fits.
  Register follow_wishes(RegisterFile& file, const RegisterSet& available, std::span<const Operand> temps);
  /// The same whatever their wishes, or kNoRegister if there is no such run.
  Register find_free(RegisterFile& file, const RegisterSet& available, std::span<const Operand> temps);
  /// The same for one temporary of one word, which most are.
  Register find_free_word(RegisterFile& file, const RegisterSet& available, uint32_t temp);
  /// Whether the temporary could stay in the register without breaking a promise.
  bool can_stay(RegisterFile& file, uint32_t temp, Register at) {
    return file.reservations.next(at, position_) >= affinity_.needed_until(temp);
  }

  /// Tells the rest of its web and its cluster where a temporary that has a web has just been defined.
  void record(RegisterFile& file, uint32_t temp, bool is_phi);
  /// A launch register suggests a base to its cluster, but does not bind it.
  void record_launch(RegisterFile& file, uint32_t temp);

 private:
  uint32_t count_conflicts(RegisterFile& file, const Cluster& cluster, Register base);
  Register find_room_for_cluster(RegisterFile& file, const RegisterSet& available, const Web& web, int32_t size);
  void reserve(RegisterFile& file, Cluster& cluster, Register base);

  Affinity& affinity_;
  Clusters& clusters_;
  uint32_t position_ = 0;
};

}  // namespace kiln::amd
