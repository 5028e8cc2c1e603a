// The elements of a variable that an index can name, from the few instructions that compute it.
//
//   i = (x & 3) * 4 + 1    names 1, 5, 9 or 13
#pragma once

#include <cstdint>

#include "ir/function.h"

namespace kiln::opt {

/// The numbers `first`, `first + step` and so on, as far as they are below `end`.
struct IndexRange {
  uint64_t first = 0;
  uint64_t step = 1;
  uint64_t end = 0;
};

IndexRange range_of_index(const ir::Function& function, ir::Value index, uint32_t count);

}  // namespace kiln::opt
