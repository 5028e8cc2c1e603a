// Values for the members of a block that nobody set. docs/run.md states the rules.
#pragma once

#include "cli/run/inputs/block.h"

namespace kiln::cli::run {

struct BlockDefaults {
  bool is_written = false;  // Then its numbers are 0.
  bool uses_addresses = false;
  uint64_t open_length = 0;
  VkExtent2D frame{};
  std::optional<std::array<float, 16>> projection;
};

struct Defaulted {
  std::vector<std::string> members;  // Each with its value, as in `time = 1`.
  std::vector<uint64_t> addresses;   // The offsets at which one is still to be written.
};

/// `type` is the block's, or that of one of its views.
Defaulted fill_defaults(Block& block, const Type& type, const BlockDefaults& defaults);

}  // namespace kiln::cli::run
