// What a pipeline did in one run on the simulator.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace kiln::cli::analyze {

/// Sums over the times that a wave executed one instruction.
struct InstructionRun {
  uint64_t executions = 0;
  uint64_t lanes = 0;   // Those that were active.
  uint64_t cycles = 0;  // For which it kept its unit busy.
  uint64_t bytes_read = 0;
  uint64_t bytes_written = 0;
};

struct ProgramRun {
  uint64_t waves = 0;
  std::vector<InstructionRun> by_word;
};

struct RunProfile {
  std::vector<ProgramRun> programs;  // One for each of the pipeline's executables.
  bool is_dispatch = false;          // Then the cells are workgroups, and otherwise pixels.
  std::array<uint32_t, 3> extent = {};
  std::vector<uint64_t> heat;  // The cycles of each cell, with x varying fastest. Cells beyond its end have none.
  std::string picture;         // A PNG file, or nothing.

  /// Such as "640x360 pixels".
  [[nodiscard]] std::string describe_work() const;
};

}  // namespace kiln::cli::analyze
