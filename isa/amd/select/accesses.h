// Finds the loads and stores of single words, and says what AMD's memory units can do with several at once.
// opt/lower/batches.h then decides which are joined.
#pragma once

#include <vector>

#include "isa/amd/select/plan.h"

namespace kiln::amd {

/// How far the two short offsets of a paired LDS access reach. If both are whole rows of 64 words, they count rows.
inline constexpr uint32_t kPairedBytes = 1024;
constexpr bool pairs_by_rows(uint32_t offset, uint32_t stride) {
  return offset % 256 == 0 && stride % 64 == 0 && offset + 4 * stride < 65536;
}

/// Goes along with the plan's upward walk.
class AccessCollector {
 public:
  explicit AccessCollector(Plan& plan);

  void note_control() { stretches_.note_control(); }
  /// Takes each instruction that touches memory or has an effect, once it is placed.
  void note(ir::Value value);
  /// Fills in the plan's batches.
  void join();

 private:
  [[nodiscard]] opt::WordAccess describe(ir::Value value) const;

  Plan& plan_;
  opt::Stretches stretches_;
  std::vector<ir::Value> exits_;  // Where the shader may leave before it reads further into a buffer.
};

}  // namespace kiln::amd
