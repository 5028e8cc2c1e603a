// How a chip spells a wait: as one s_waitcnt with a field for each counter, or as an instruction for each.
#pragma once

#include <algorithm>
#include <array>

#include "isa/amd/encoding/immediates.h"
#include "isa/amd/machine/program.h"

namespace kiln::amd {

/// How many operations may stay unfinished on each counter.
class CounterWaits {
 public:
  static constexpr uint8_t kNoWait = enc::WaitCounts::kNoWait;

  CounterWaits() { counts_.fill(kNoWait); }

  [[nodiscard]] uint8_t of(enc::WaitCounter counter) const { return counts_[static_cast<size_t>(counter)]; }
  void limit(enc::WaitCounter counter, uint32_t count) {
    counts_[static_cast<size_t>(counter)] = static_cast<uint8_t>(std::min<uint32_t>(of(counter), count));
  }

  /// Appends the fewest instructions that wait for all this, which may be none.
  void append_to(Buffer<Instr>& code, Program& program, ir::SourceLine line = {}) const;

 private:
  std::array<uint8_t, static_cast<size_t>(enc::WaitCounter::Km) + 1> counts_;
};

}  // namespace kiln::amd
