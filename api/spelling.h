// Messages about a name that is not among the known ones.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::api {

/// "a, b, c".
std::string join(std::span<const std::string_view> names);

/// "unknown KIND 'name'", then the nearest known name or, if none is near, the choices.
std::string unknown_name(std::string_view kind, std::string_view name, std::span<const std::string_view> known);

/// The `name` of each row of a table.
std::vector<std::string_view> names_of(const auto& table) {
  std::vector<std::string_view> names;
  names.reserve(std::size(table));
  for (const auto& row : table) names.push_back(row.name);
  return names;
}

}  // namespace kiln::api
