// Counts the trips of loops. The compiler removes a loop that has no effect, even one that never ends. Counting is an
// effect, so in a trial such a loop runs until the simulator stops it, and the report tells which it was.
#pragma once

#include "cli/run/check/context.h"

namespace kiln::cli::run::check {

/// For one function.
class LoopCounter {
 public:
  LoopCounter(Context& context, std::span<const Instruction> body);

  /// Emits what must precede the branch that ends a block. Blocks come in the order of the function.
  void before_branch(Id block, const Instruction& branch);

 private:
  /// Its variables hold readings of the invocation's count of all trips, so a loop's age includes the loops within it.
  struct Loop {
    Id entered_at = 0;
    Id reported_at = 0;
    uint32_t slot = 0;
    bool is_passed = false;  // Its header has been rewritten, so any further branch to that is the back edge.
  };

  void count_trip(Loop& loop);

  Context& context_;
  std::map<Id, Loop> loops_;  // By their headers.
};

}  // namespace kiln::cli::run::check
