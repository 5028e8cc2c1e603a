// The buffers of a run, and its push constants. Their files are read first, and what is left over is made up later,
// when the size of the dispatch is known.
#pragma once

#include "cli/run/inputs/block_defaults.h"
#include "cli/run/inputs/cells.h"
#include "cli/run/workload.h"

namespace kiln::cli::run {

class Buffers {
 public:
  /// Takes those of the cells that are blocks. Throws a frontend::SourceError.
  Buffers(const Interface& interface, std::span<const Cell> cells, DataFiles& files);

  /// Of the open arrays whose length the user gave; 0 if there is none.
  [[nodiscard]] uint64_t longest_array() const;

  /// Completes a cell's block, and adds it to the workload. A block comes before those that it points to.
  cts::BufferId add(const Cell& cell, BlockDefaults defaults, Workload& workload);

 private:
  [[nodiscard]] std::optional<uint64_t> given_length(const Cell& cell) const;
  void complete(const Cell& cell, BlockDefaults defaults, cts::BufferId id, Workload& workload);

  const Interface& interface_;
  std::map<const Cell*, Block> blocks_;
  std::map<size_t, cts::BufferId> added_;  // By memory.
  std::optional<cts::BufferId> zeros_;     // What addresses that nobody gave point to.
};

}  // namespace kiln::cli::run
