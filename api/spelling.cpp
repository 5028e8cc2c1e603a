#include "api/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace kiln::api {
namespace {

constexpr size_t kMaxShownLength = 60;
constexpr size_t kMaxListedChoices = 40;

bool same_letter(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

/// Levenshtein's distance, blind to case.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t best = std::min({row[i] + 1, row[i - 1] + 1, diagonal + (same_letter(letter, to[i - 1]) ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

}  // namespace

std::string join(std::span<const std::string_view> names) {
  std::string text;
  for (const std::string_view name : names) text.append(text.empty() ? "" : ", ").append(name);
  return text;
}

std::string unknown_name(std::string_view kind, std::string_view name, std::span<const std::string_view> known) {
  name = name.substr(0, kMaxShownLength);
  std::string message = fmt::format("unknown {} '{}'", kind, name);
  const auto distance = [&](std::string_view candidate) { return edit_distance(name, candidate); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end()) return message;
  if (distance(*nearest) <= (name.size() + 2) / 3 || known.size() > kMaxListedChoices) {
    return fmt::format("{}; did you mean '{}'?", message, *nearest);
  }
  return fmt::format("{}; choose from {}", message, join(known));
}

}  // namespace kiln::api
