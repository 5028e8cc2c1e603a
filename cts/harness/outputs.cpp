#include "cts/harness/outputs.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

using FilePath = std::filesystem::path;

struct UsedFile {
  std::string_view role;
  std::string path;
};

bool can_write(const FilePath& file) {
  if (std::filesystem::exists(file)) return !std::filesystem::is_directory(file) && access(file.c_str(), W_OK) == 0;
  const FilePath folder = std::filesystem::absolute(file).parent_path();
  return std::filesystem::is_directory(folder) && access(folder.c_str(), W_OK) == 0;
}

/// Several results may go to one device or pipe.
bool would_replace(const FilePath& output, const FilePath& other) {
  const auto resolved = [](const FilePath& path) { return weakly_canonical(std::filesystem::absolute(path)); };
  if (!std::filesystem::exists(output)) return !std::filesystem::exists(other) && resolved(output) == resolved(other);
  std::error_code is_missing;
  return std::filesystem::is_regular_file(output) && std::filesystem::equivalent(output, other, is_missing);
}

std::string library_of(const Case& test) { return test.name.substr(0, test.name.rfind(':')); }

std::vector<UsedFile> inputs_of(const Options& options, std::span<const Case> cases) {
  std::vector<UsedFile> files = {{"--deqp", options.deqp.path}, {"--undefined-outputs", options.undefined_outputs}};
  for (const std::string& path : options.selection.lists) files.push_back({"--list", path});
  for (const std::string& path : options.known_failures) files.push_back({"--known-failures", path});
  for (const std::string& path : options.skips) files.push_back({"--skips", path});
  for (const Case& script : cases) {
    if (script.load)
      files.push_back({"a case", std::filesystem::exists(script.name) ? script.name : library_of(script)});
  }
  return files;
}

}  // namespace

void prepare_outputs(const Options& options, std::span<const Case> cases) {
  for (const std::string& folder : {options.pictures, options.kept_shaders}) {
    if (!folder.empty()) std::filesystem::create_directories(folder);
  }
  std::vector<UsedFile> used = inputs_of(options, cases);
  const UsedFile outputs[] = {{"--resume", options.journal},
                              {"--json", options.json},
                              {"--junit", options.junit},
                              {"--write-failures", options.failures_list}};
  for (const UsedFile& output : outputs) {
    if (output.path.empty()) continue;
    if (!can_write(output.path)) bad_input("cannot write " + output.path);
    for (const UsedFile& other : used) {
      // A list of failures is meant to shrink from run to run.
      if (other.path.empty() || (output.role == "--write-failures" && other.role == "--list")) continue;
      if (would_replace(output.path, other.path))
        bad_input(fmt::format("{}: {} would replace the file of {}", output.path, output.role, other.role));
    }
    used.push_back(output);
  }
}

}  // namespace kiln::cts
