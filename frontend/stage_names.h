// The names by which sources and command lines give a stage.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "ir/stage.h"

namespace kiln::frontend {

/// Takes `frag` and `fragment` alike.
inline std::optional<Stage> find_stage(std::string_view name) {
  constexpr std::array<std::string_view, kStageNames.size()> kLongNames = {"vertex",   "tesscontrol", "tesseval",
                                                                           "geometry", "fragment",    "compute"};
  for (size_t i = 0; i < kStageNames.size(); ++i) {
    if (name == kStageNames[i] || name == kLongNames[i]) return static_cast<Stage>(i);
  }
  return std::nullopt;
}

}  // namespace kiln::frontend
