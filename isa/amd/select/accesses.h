// Finds the loads and stores of whole words, and says what AMD's memory units can do with several at once.
// opt/lower/batches.h then decides which are joined.
#pragma once

#include <vector>

#include "isa/amd/select/plan.h"

namespace kiln::amd {

/// A paired LDS access has two offsets of eight bits, which count its halves, or rows of 64 such.
constexpr uint32_t paired_bytes(uint32_t half_words) { return 256 * 4 * half_words; }
constexpr bool pairs_by_rows(uint32_t first, uint32_t second, uint32_t half_words) {
  return (first | second) % (64 * 4 * half_words) == 0 && second < 65536;
}

/// Goes along with the plan's upward walk.
class AccessCollector {
 public:
  explicit AccessCollector(Plan& plan);

  void note_control() {
    in_lds_.note_control();
    in_memory_.note_control();
  }
  /// Takes each instruction that touches memory or has an effect, once it is placed.
  void note(ir::Value value);
  /// Fills in the plan's batches.
  void join();

 private:
  opt::WordAccess describe(ir::Value value);
  uint32_t exits_before(ir::Value access);
  void note_single(ir::Value value);

  Plan& plan_;
  opt::Stretches in_lds_;
  opt::Stretches in_memory_;
  std::vector<ir::Value> exits_;  // Where the shader may leave before it reads further. Found when first needed.
};

}  // namespace kiln::amd
