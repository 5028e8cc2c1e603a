// Runs a range of seeds, and turns failures into scripts.
#pragma once

#include "cts/generate/trial.h"

namespace kiln::cts::generate {

struct Campaign {
  Settings settings;
  uint64_t first_seed = 0;
  uint32_t count = 1000;
  uint32_t jobs = 1;
  uint32_t reductions = 3;
  bool writes_all = false;
  std::string folder = ".";
};

/// Prints each failure and the totals. Returns whether every program passed.
bool run(const Campaign& campaign);

}  // namespace kiln::cts::generate
