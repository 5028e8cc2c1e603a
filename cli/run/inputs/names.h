// From a name that a user gives to the part of the interface that it means.
#pragma once

#include "cli/run/shader/interface.h"

namespace kiln::cli::run {

/// It points into the interface.
struct Named {
  const Variable* variable = nullptr;
  std::optional<uint32_t> element;  // Of an array of descriptors.
  Place place;                      // The variable's whole type, or a part of a block.
};

/// All that `name` may mean among the variables that `fits` accepts. It is a variable's name, its block's name or
/// `SET:BINDING`, followed by any members and indices; or else it starts with a member. Aliases count once.
std::vector<Named> find_named(const Interface& interface, std::string_view name,
                              const std::function<bool(const Variable&)>& fits);

/// The names of variables and of their blocks' members, for a suggestion.
std::vector<std::string_view> known_names(const Interface& interface);

}  // namespace kiln::cli::run
