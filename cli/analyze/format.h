// The forms of an analysis.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kiln::cli::analyze {

enum class Format : uint8_t { Html, Text, Json };
inline constexpr std::array<std::string_view, 3> kFormats = {"html", "text", "json"};

}  // namespace kiln::cli::analyze
