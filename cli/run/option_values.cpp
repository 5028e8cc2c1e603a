#include "cli/run/option_values.h"

#include <fmt/core.h>

#include <charconv>

#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cli::run {

uint32_t parse_count(std::string_view option, std::string_view text, uint32_t limit) {
  uint32_t count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count == 0 || count > limit)
    bad_input(fmt::format("{} takes whole numbers from 1 to {}, not '{}'", option, limit, text));
  return count;
}

Extent parse_extent(std::string_view option, std::string_view text, uint32_t limit) {
  const std::vector<std::string_view> parts = split(text, "xX,");
  Extent extent = {1, 1, 1};
  if (parts.size() > extent.size()) bad_input(fmt::format("{} takes at most three numbers, not '{}'", option, text));
  for (size_t axis = 0; axis < parts.size(); ++axis) extent[axis] = parse_count(option, parts[axis], limit);
  return extent;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = text.find_first_of(separators, start);
    parts.push_back(frontend::trim(text.substr(start, end - start)));
  }
  return parts;
}

}  // namespace kiln::cli::run
