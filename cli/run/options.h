// The options of `kiln run`, as a table. Help, the man page, completions and the keys of a run file all come from it.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace kiln::cli {
struct Arguments;
}

namespace kiln::cli::run {

struct RunSettings;

struct RunOption {
  std::string_view name;
  std::string_view value_name;  // Empty for a flag. If it ends in FILE, the value ends in a path.
  std::string_view help;
  void (*apply)(RunSettings& settings, const std::string& value);  // Throws Error for a bad value.
};

std::span<const RunOption> run_options();

/// Throws Error for options that are malformed or do not go together.
void check_run(const Arguments& arguments);

RunSettings read_settings(const Arguments& arguments);

}  // namespace kiln::cli::run
