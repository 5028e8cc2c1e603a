#include "cli/run/inputs/names.h"

#include <charconv>

namespace kiln::cli::run {
namespace {

constexpr uint32_t kMaxOpenDescriptors = 1 << 16;

/// Removes a name that is followed by nothing, a member or an index. Names from HLSL hold dots of their own.
bool take_name(std::string_view& path, std::string_view name) {
  if (!path.starts_with(name)) return false;
  const std::string_view rest = path.substr(name.size());
  if (!rest.empty() && rest[0] != '.' && rest[0] != '[') return false;
  path = rest;
  return true;
}

/// Removes `[N]`, where N is less than `length`.
std::optional<uint32_t> take_index(std::string_view& path, uint32_t length) {
  if (!path.starts_with('[')) return std::nullopt;
  uint32_t index = 0;
  const auto [end, error] = std::from_chars(path.begin() + 1, path.end(), index);
  if (error != std::errc() || end == path.end() || *end != ']' || index >= length) return std::nullopt;
  path = {end + 1, path.end()};
  return index;
}

std::optional<Place> follow_path(Place place, std::string_view path) {
  if (path.empty()) return place;
  const Type& type = *place.type;
  if (type.kind == Type::Kind::Array) {
    const std::optional<uint32_t> index = take_index(path, type.length != 0 ? type.length : UINT32_MAX);
    return index ? follow_path(place.at(*index), path) : std::nullopt;
  }
  if (type.kind != Type::Kind::Struct || path[0] != '.') return std::nullopt;
  path.remove_prefix(1);
  for (const Member& member : type.members) {
    // An address stands for what it points to, which is a variable of its own.
    if (member.type.kind != Type::Kind::Address && take_name(path, member.name))
      return follow_path(place.of(member), path);
  }
  return std::nullopt;
}

std::optional<Named> match_rest(const Variable& variable, std::string_view rest) {
  Named named{&variable};
  if (variable.is_array) named.element = take_index(rest, variable.count != 0 ? variable.count : kMaxOpenDescriptors);
  if (!rest.empty() && !variable.has_members()) return std::nullopt;
  const std::optional<Place> place = follow_path({&variable.type}, rest);
  if (!place) return std::nullopt;
  named.place = *place;
  return named;
}

std::optional<Named> match_variable(const Variable& variable, std::string_view name) {
  for (const std::string& alias : variable.names) {
    std::string_view rest = name;
    if (!take_name(rest, alias)) continue;
    if (const std::optional<Named> named = match_rest(variable, rest)) return named;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Named> find_named(const Interface& interface, std::string_view name,
                              const std::function<bool(const Variable&)>& fits) {
  std::vector<Named> found;
  const auto search = [&](const auto& match) {
    for (const Variable& variable : interface.variables) {
      const std::optional<Named> named = fits(variable) ? match(variable) : std::nullopt;
      const auto is_alias = [&](const Named& other) {
        return other.variable->memory == variable.memory && other.place.offset == named->place.offset;
      };
      if (named && std::ranges::none_of(found, is_alias)) found.push_back(*named);
    }
    return !found.empty();
  };
  const std::string as_member = "." + std::string(name);
  // The depth buffer has a name that the shader did not give it, and so yields to any that it did.
  const auto is_depth = [](const Variable& variable) { return variable.kind == Variable::Kind::Depth; };
  if (search([&](const Variable& each) { return is_depth(each) ? std::nullopt : match_variable(each, name); }))
    return found;
  if (search([&](const Variable& each) { return match_rest(each, as_member); })) return found;
  search([&](const Variable& each) { return match_variable(each, name); });
  return found;
}

std::vector<std::string_view> known_names(const Interface& interface) {
  std::vector<std::string_view> names;
  for (const Variable& variable : interface.variables) {
    names.insert(names.end(), variable.names.begin(), variable.names.end());
    if (!variable.has_members()) continue;
    for (const Member& member : variable.type.members) names.push_back(member.name);
  }
  return names;
}

}  // namespace kiln::cli::run
