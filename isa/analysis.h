// What a target can tell about code that it has made with debug information. `kiln analyze` shows it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/object/trace.h"

namespace kiln::isa {

/// One instruction.
struct Row {
  std::string text;       // A branch names its target `B` and the block's number.
  std::string_view unit;  // The part of the chip that executes it.
  object::Step step;      // Of several rows that come from one step, the last has its cycles and its role.
};

struct BasicBlock {
  uint32_t first_row = 0;
  bool falls_through = false;
  std::optional<uint32_t> target;  // The block that its last row branches to.
};

struct Listing {
  std::vector<Row> rows;
  std::vector<BasicBlock> blocks;
};

/// A resource that keeps more waves from being resident.
struct Shortage {
  std::string_view resource;  // In the vendor's words, such as "lds_bytes".
  unsigned used = 0;
  unsigned needed = 0;  // The most with which more waves fit.
};

struct RegisterStep {
  unsigned registers = 0;  // The most vector registers with which so many waves fit.
  unsigned waves = 0;
};

/// Waves are counted for each of the units that take turns between them, such as a SIMD.
struct Occupancy {
  unsigned waves = 0;
  unsigned most_waves = 0;  // Of any program.
  /// All must be mended to reach `next_waves`. There are none if only another workgroup size could help.
  std::vector<Shortage> shortages;
  unsigned next_waves = 0;
  std::vector<RegisterStep> register_steps;  // With all else as it is.
};

struct Analysis {
  Listing listing;
  Occupancy occupancy;
};

}  // namespace kiln::isa
