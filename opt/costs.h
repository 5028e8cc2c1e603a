// What the passes weigh when they choose between two forms of the same code. A target fills this in, and says there
// what each value rests on. Sizes count machine instructions, roughly.
#pragma once

#include <array>
#include <cstdint>

#include "ir/opcode.h"

namespace kiln::opt {

/// The price of keeping an `if`.
struct BranchCost {
  int without_else = 0;
  int with_else = 0;
  int max_work = 0;  // Skipping more than this is worth a branch, however few lanes want it.

  bool operator==(const BranchCost&) const = default;
};

/// How far a loop is unrolled.
struct UnrollLimits {
  uint32_t trips = 0;
  uint32_t growth = 0;  // The size of all trips but the first.

  bool operator==(const UnrollLimits&) const = default;
};

/// How often the body of a loop that stays is repeated.
struct PartialUnrollLimits {
  uint32_t copies = 0;
  uint32_t size = 0;           // Of all copies.
  uint32_t fetching_size = 0;  // The same, for a body that fetches.
  uint32_t fetched_words = 0;  // By all copies. Each holds a register while it is on its way.

  bool operator==(const PartialUnrollLimits&) const = default;
};

struct Costs {
  std::array<uint8_t, ir::kOpCount> sizes{};  // By operation.

  // For `if-to-select`.
  BranchCost divergent_branch;
  BranchCost uniform_branch;
  int slow_operation = 0;  // It counts in place of the size of a transcendental operation.
  int mask_phi = 0;        // Merging a boolean at a divergent join.

  // For `small-arrays` and `constant-tables`. An access is measured in the compares and selects that it is worth.
  uint32_t max_selected_words = 0;  // A larger array would take too many registers.
  uint32_t dynamic_scratch_access = 0;
  uint32_t constant_scratch_access = 0;
  uint32_t table_load = 0;

  // For `unroll`. A loop is "indexing" if unrolling it makes an index into a variable constant.
  UnrollLimits plain_loop;
  UnrollLimits indexing_loop;
  UnrollLimits hinted_loop;
  UnrollLimits hinted_indexing_loop;
  PartialUnrollLimits partial_unrolling;
  uint32_t unrolling_percent = 100;  // Scales all those limits, for a search that tries several.
  uint32_t uncertain_trips = 0;      // How many copies may be made that perhaps never run, unless the loop is indexing.
  uint32_t max_promoted_words = 0;   // A larger variable would be spilled, so constant indices gain it nothing.
  uint32_t kept_branch = 0;          // The size of an `if` or a loop that stays in each copy.
  uint32_t barrier = 0;              // It counts in place of a barrier's size.

  // For `reduce-strength`. Each product that becomes a counter holds a register all through its loop.
  uint32_t max_reduced_products = 0;
  uint32_t loop_size_per_reduced_product = 0;

  // For `loop-last-continue` and `flatten-chains`, which trade the nesting of branches against other things.
  uint32_t max_dropped_breaks = 0;  // Each nests the rest of its scope one level deeper.
  uint32_t max_copied_size = 0;     // Of the arithmetic that may be copied into both arms of an `if`.
  uint32_t max_held_words = 0;      // Of what a continuing arm computes, and so holds until the join.
  uint32_t shortest_flattened_chain = 0;

  // For `overlap-fetches`.
  uint32_t fetch_latency = 0;       // In instructions.
  uint32_t max_awaiting_words = 0;  // Of the values that are held from the fetches to their uses.

  [[nodiscard]] constexpr uint32_t size_of(ir::Op op) const { return sizes[static_cast<size_t>(op)]; }
  constexpr void set_size(ir::Op op, uint8_t size) { sizes[static_cast<size_t>(op)] = size; }

  bool operator==(const Costs&) const = default;
};

}  // namespace kiln::opt
