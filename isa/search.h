// What a target contributes to `--search`. api/search.h varies the optimiser's costs, and the target varies what
// follows instruction selection, and rates the code.
#pragma once

#include <cstdint>

#include "ir/opcode.h"

namespace kiln::opt {
struct Costs;
}

namespace kiln::isa {

/// A change of the optimiser's costs that sometimes gives better code.
struct Variation {
  ir::Op concerns;  // A pipeline without this operation does not need the attempt.
  void (*apply)(opt::Costs&);
};

/// A target's estimate of a pipeline's code.
struct Rating {
  double cost = 0;  // Lower is better.
  /// How often a loop of unknown trips is entered. The cost rests on a guess for each, so it compares only with
  /// another that has as many.
  double guessed_loops = 0;
};

/// The part of a job that only a search has.
struct Search {
  uint32_t retries = 0;  // How many more times each program may be scheduled and allocated, to keep the best.
  Rating rating;         // The target adds that of each program.
};

}  // namespace kiln::isa
