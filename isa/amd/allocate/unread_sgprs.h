// With Feature::ScalarReadHazard, a new value in a pair of SGPRs that the VALU has ever read needs a wait before it is
// used. The allocator spares most of those waits by giving results of arithmetic the pairs that are still unread.
//
// A value that the VALU will read uses its pair up. So the highest few pairs are kept for the values that only the
// scalar unit reads, whose chains would otherwise wait at every step. This is only a preference: emit/scalar_reads.cpp
// inserts whatever waits the allocation needs.
#pragma once

#include <algorithm>
#include <vector>

#include "isa/amd/allocate/register_set.h"
#include "isa/amd/machine/program.h"

namespace kiln::amd {

class UnreadSgprs {
 public:
  /// `open` is how many SGPRs the allocator hands out.
  UnreadSgprs(const Program& program, Register open) : program_(program), valu_reads_(program.temps.size()) {
    const Register first_kept = std::max(open - kKept, 0) / 2 * 2;
    unread_ = RegisterSet::below(first_kept);
    kept_ = RegisterSet::below(open) - unread_;
    for (const Instr& instr : program.code)
      for_each_read(instr, [&](const Operand& source) { valu_reads_[source.id] = true; });
  }

  /// The instruction's sources must have their locations.
  void note_reads(const Instr& instr) {
    for_each_read(instr, [&](const Operand& source) {
      for (RegisterSet* set : {&unread_, &kept_}) set->remove(source.location / 2 * 2, 2);
    });
  }

  /// The registers in which the result needs no wait, and harms no other.
  [[nodiscard]] RegisterSet best_for(const Operand& result) const { return valu_reads_[result.id] ? unread_ : kept_; }
  [[nodiscard]] RegisterSet second_best_for(const Operand& result) const {
    return valu_reads_[result.id] ? RegisterSet() : unread_;
  }

 private:
  /// Enough for the chains that the scheduler interleaves.
  static constexpr Register kKept = 12;

  void for_each_read(const Instr& instr, const auto& visit) const {
    const bool is_vector_copy = instr.is(Pseudo::Copy) && program_.results(instr)[0].bank == Bank::Vector;
    if (instr.info().unit != enc::Unit::Valu && !is_vector_copy) return;
    for (const Operand& source : program_.sources(instr)) {
      if (source.is_temp(Bank::Scalar)) visit(source);
    }
  }

  const Program& program_;
  std::vector<bool> valu_reads_;  // For each temporary.
  RegisterSet unread_;
  RegisterSet kept_;
};

}  // namespace kiln::amd
