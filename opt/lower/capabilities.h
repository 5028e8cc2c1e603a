// What a target can do by itself. The lowerings of this folder build the rest from that.
#pragma once

#include <cstdint>

namespace kiln::opt {

/// The atomic operations on floats that there are instructions for, in one kind of memory.
struct FloatAtomics {
  bool add_32 = false;
  bool add_64 = false;
  bool min_max_32 = false;
  bool min_max_64 = false;
};

struct Capabilities {
  uint32_t subgroup_size = 0;       // 32 or 64.
  bool shuffles_by_halves = false;  // A shuffle reaches only the reader's own 32 lanes, or only the other 32.
  FloatAtomics shared_atomics;
  FloatAtomics memory_atomics;  // In buffers, and behind pointers.
  FloatAtomics image_atomics;
};

}  // namespace kiln::opt
