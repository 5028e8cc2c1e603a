// The options that name something in the shader, with their names looked up.
#pragma once

#include "cli/run/inputs/names.h"
#include "cli/run/settings.h"

namespace kiln::cli::run {

/// Its action is never Bind, which has become Load or Save, or Push, which has become Set.
struct Request : Assignment, Named {
  /// Runs `work`, and puts the option in front of any Error that names no file.
  void blame(const std::function<void()>& work) const;
};

/// `output` is the value of -o, or empty. Throws a frontend::SourceError, which for a wrong name lists the right ones.
std::vector<Request> resolve_requests(const Interface& interface, const RunSettings& settings,
                                      const std::string& output);

/// What all shaders do with a variable's memory, under any name.
Access access_to(const Interface& interface, size_t memory);

/// The colour target or the resource that -o means, or null if there is not exactly one.
const Variable* main_output(const Interface& interface);

/// Throws a frontend::SourceError that ends with a list of what the shaders have.
[[noreturn]] void fail_with_listing(const Interface& interface, const std::string& cause);

}  // namespace kiln::cli::run
