// Keeps a command's outputs off its inputs and off each other, however their paths are spelled.
#pragma once

#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>

#include "cli/arguments.h"
#include "cli/bake/plan.h"
#include "cli/system/paths.h"

namespace kiln::cli {

/// The inputs are the manifest, the state files, the shaders of every shard, and each file that an #include in them
/// names, under whatever condition: a shader that has a mistake, or is not being built, must not lose its includes.
/// Finding those means reading every shader, which waits until something is about to be replaced.
///
/// Its methods may run on many threads at once. Those that refuse throw a frontend::SourceError.
class OutputGuard {
 public:
  /// Refuses two outputs in one place, and an input in the place of an output that the command line names.
  OutputGuard(const Plan& plan, const Arguments& arguments);

  /// Adds the files that a translation has read. Those that a pipe includes cannot be known any sooner.
  void add_inputs(std::span<const Input> inputs);

  /// Refuses an input.
  void check(const std::string& output);
  /// As write_output(), but refuses an input.
  void write(const std::string& output, std::string_view bytes);

  /// Whether the file is an input or an output of this command.
  bool is_in_use(const std::string& path);

 private:
  void claim(const std::string& output);
  void claim_outputs_of(const Job& job);
  bool is_input(const std::string& path);
  void add_input(const std::string& path);
  void find_inputs();

  const Plan& plan_;
  const Arguments& arguments_;
  std::mutex mutex_;
  PathResolver resolver_;
  std::unordered_set<std::string> outputs_;  // Resolved.
  bool has_found_inputs_ = false;
  std::unordered_set<std::string> unexamined_;  // Of add_inputs(). A bake that replaces nothing never looks at them.
  std::unordered_set<std::string> input_paths_;
  std::set<FileIdentity> inputs_;
};

}  // namespace kiln::cli
