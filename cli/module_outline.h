// The little that the program must know of a SPIR-V module before it is compiled.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/stage.h"

namespace kiln::cli {

struct EntryPoint {
  std::optional<Stage> stage;  // Absent for one that Kiln lacks.
  std::string name;
};

struct ModuleOutline {
  std::vector<EntryPoint> entry_points;
  std::vector<uint32_t> specialization_ids;
};

/// Takes any words, and stops at the first instruction that is malformed.
ModuleOutline outline(std::span<const uint32_t> words);

}  // namespace kiln::cli
