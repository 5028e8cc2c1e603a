// Walks the typed values of each output.
#include "cts/compare/outputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace kiln::cts {

std::string Difference::describe(const Workload& workload) const {
  return fmt::format("{}, byte {}: {} in place of {}", workload.script.buffers[buffer].name,
                     offset + field.bit_offset / 8, actual, expected);
}

std::vector<Difference> changes(const Workload& workload, const Snapshot& expected, const Snapshot& actual) {
  std::vector<Difference> found;
  for (BufferId id = 0; id < workload.memory.size(); ++id) {
    if (!workload.memory[id].is_output || expected[id] == actual[id]) continue;
    const auto compare = [&](std::span<const Scalar> scalars, size_t offset, size_t size) {
      const uint8_t *one = &expected[id][offset], *other = &actual[id][offset];
      if (std::memcmp(one, other, size) == 0) return;
      for (const auto& [field, role] : scalars) {
        if (std::memcmp(one + field.bit_offset / 8, other + field.bit_offset / 8, field.bits / 8) == 0) continue;
        found.push_back({id, offset, field, field.load(one).real, field.load(other).real});
      }
    };
    const Block& block = workload.memory[id].block;
    compare(block.head, 0, block.head_bytes);
    for (size_t at = block.head_bytes; block.stride != 0 && at + block.stride <= expected[id].size();
         at += block.stride) {
      compare(block.element, at, block.stride);
    }
  }
  return found;
}

bool is_within_tolerance(const Difference& difference) {
  const double expected = difference.expected, actual = difference.actual;
  const Numeric numeric = difference.field.numeric;
  if (numeric == Numeric::Unorm || numeric == Numeric::Snorm) return std::abs(expected - actual) <= 1;
  if (!difference.field.is_float()) return false;
  if (!std::isfinite(expected) || !std::isfinite(actual)) return std::isnan(expected) && std::isnan(actual);
  const double share = difference.field.bits == 16 ? 0x1p-8 : 0x1p-12;
  return std::abs(expected - actual) <= share * std::max({std::abs(expected), std::abs(actual), 0.25});
}

}  // namespace kiln::cts
