// Compares what two runs left in memory.
#pragma once

#include "cts/compare/inputs.h"

namespace kiln::cts {

struct Difference {
  BufferId buffer;
  size_t offset;  // Of the block or element that holds the field.
  Field field;
  double expected, actual;

  /// The value that another run left in the same place.
  [[nodiscard]] double value_in(const Snapshot& other) const { return field.load(&other[buffer][offset]).real; }
  [[nodiscard]] std::string describe(const Workload& workload) const;
};

/// Every output whose bits differ.
std::vector<Difference> changes(const Workload& workload, const Snapshot& expected, const Snapshot& actual);

/// Integers must be equal, and normalised values within one step. Floats may differ by a share of the larger, or of 1/4
/// if both are smaller: 2^-8 for halves and 2^-12 for the rest. A NaN matches only a NaN.
bool is_within_tolerance(const Difference& difference);

}  // namespace kiln::cts
