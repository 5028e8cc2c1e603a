// A profile from execution: what each instruction did, and what each pixel or workgroup cost.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/lanes.h"

namespace kiln::sim {

class Wave;

// Sums over the times that a wave executed one instruction.
struct InstructionProfile {
  uint64_t executions = 0;
  uint64_t lanes = 0;       // Those that were set in EXEC.
  uint64_t cycles = 0;      // For which it kept its unit busy. No latency is in them.
  uint64_t bytes_read = 0;  // Both between registers and memory or LDS, whatever caches and filters make of them.
  uint64_t bytes_written = 0;
  uint64_t waves_begun = 0;  // The times that it was a wave's first.

  InstructionProfile& operator+=(const InstructionProfile& other);
  bool operator==(const InstructionProfile&) const = default;
};

// The cycles of one workgroup since its reset.
struct GroupCost {
  uint64_t cycles = 0;
  Lanes<uint64_t> lane_cycles = {};  // Those in which each lane was active.
};

// Cycles for each pixel or each workgroup.
struct HeatMap {
  // Work of the same extent adds up, and any other starts the map afresh.
  void begin(const std::array<uint32_t, 3>& work_extent);
  void add(uint64_t cell, uint64_t cycles);

  std::array<uint32_t, 3> extent = {};
  std::vector<uint64_t> cells;  // With x varying fastest. It ends after the last one that ran.
};

struct Profile {
  std::unordered_map<uint64_t, InstructionProfile> instructions;  // By address.
  HeatMap heat;
};

// As run_steps, and adds each step to the Gpu's profile and the group's cost. It is a loop of its own, so that the
// usual one pays nothing for it.
void run_profiled_steps(Wave& wave, unsigned count);

}  // namespace kiln::sim
