#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kiln {

/// In pipeline order.
enum class Stage : uint8_t { Vertex, TessControl, TessEval, Geometry, Fragment, Compute };

/// The file extension of each stage, which is also its name in IR text.
inline constexpr std::array<std::string_view, 6> kStageNames = {"vert", "tesc", "tese", "geom", "frag", "comp"};

constexpr std::string_view stage_name(Stage stage) { return kStageNames[static_cast<size_t>(stage)]; }

}  // namespace kiln
