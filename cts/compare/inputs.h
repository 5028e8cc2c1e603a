// Seeded contents for a workload's memory.
#pragma once

#include "cts/compare/workload.h"

namespace kiln::cts {

using Snapshot = std::vector<Bytes>;  // By BufferId.

struct Inputs {
  /// A place that must get an address, which only a device can give.
  struct Pointer {
    BufferId buffer;
    size_t offset;
    size_t heap_offset;
  };
  Snapshot contents;
  std::vector<Pointer> pointers;
};

/// Successive seeds differ in style as well as in values, since no one style suits every shader.
Inputs make_inputs(const Workload& workload, uint32_t seed);

}  // namespace kiln::cts
