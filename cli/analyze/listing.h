// An executable's code as the page shows it: instructions with their trace, in basic blocks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/amd/encoding/chip.h"
#include "isa/object/pipeline.h"

namespace kiln::cli::analyze {

struct Row {
  std::string text;  // A branch names its target `B` and the block's number.
  enc::Unit unit = enc::Unit::Control;
  object::Step step;  // Of several rows that come from one step, the last has its cycles and its role.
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

/// The executable must have been compiled with debug information.
Listing make_listing(const enc::Chip& chip, const object::Executable& executable);

}  // namespace kiln::cli::analyze
