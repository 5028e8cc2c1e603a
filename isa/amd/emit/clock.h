// The time of one wave that goes through instructions in a row, with its stalls.
#pragma once

#include <algorithm>
#include <array>

#include "isa/amd/machine/timing.h"

namespace kiln::amd {

class Clock {
 public:
  /// Runs an allocated instruction, and returns the cycle in which it starts.
  [[gnu::always_inline]] uint32_t run(const Program& program, const Instr& instr) {
    uint32_t start = now_;
    for (const Operand& source : program.sources(instr)) start = std::max(start, ready_[source.location]);
    const Timing timing = timing_of(program, instr);
    for (const Operand& result : program.results(instr)) ready_[result.location] = start + timing.latency;
    now_ = start + timing.issue;
    return start;
  }
  [[nodiscard]] uint32_t now() const { return now_; }

 private:
  std::array<uint32_t, enc::code::kNone + 1> ready_{};
  uint32_t now_ = 0;
};

}  // namespace kiln::amd
