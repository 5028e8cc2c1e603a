// Where the loads of a block may go instead: to the end of the block that dominates it, and what they then pass.
//
// A crossing is certain if every lane that leaves the upper block arrives at the lower one in the same trip of their
// loop. The constructs in between then give back the EXEC that they were entered with, so their writes of it do not
// count among the effects. Any other write of EXEC does: a discard, the end of the helpers, work on the whole wave.
#pragma once

#include <optional>
#include <span>

#include "isa/amd/machine/effects.h"

namespace kiln::amd::schedule {

enum class Certainty : uint8_t {
  Certain,
  OtherWave,  // The lower block is the lanes' part of a merged stage. This wave may skip it, but others run it.
  Possible,   // It is an arm of the upper block's branch.
};

struct Crossing {
  Interval blocks;   // From the upper block up to the lower one.
  uint32_t landing;  // The position before which code can be added to the upper block.
  Certainty certainty;
  Effects effects;  // Of all from there to the top of the lower block.
};

class Crossings {
 public:
  void begin(const Program& program, std::span<const Effects> effects);
  std::optional<Crossing> from(uint32_t lower);

 private:
  void find_dominators(Bank graph);
  [[nodiscard]] bool is_closed(Interval blocks) const;
  [[nodiscard]] bool ends_in_fork(const Block& block) const;
  [[nodiscard]] uint32_t find_landing(const Block& block) const;
  [[nodiscard]] Effects effects_from(const Block& block, uint32_t first) const;

  const Program* program_ = nullptr;
  std::span<const Effects> effects_;
  PerBank<Buffer<uint32_t>> dominators_;
};

}  // namespace kiln::amd::schedule
