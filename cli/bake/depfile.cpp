#include "cli/bake/depfile.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "frontend/source.h"

namespace kiln::cli {
namespace {

std::string escape(std::string_view path) {
  std::string escaped;
  size_t backslashes = 0;
  for (const char letter : path) {
    if (letter == '\n' || letter == '\r') frontend::fail({path}, "a dependency file cannot name this path");
    // Backslashes stand for themselves, except before a character that one escapes.
    if (letter == ' ' || letter == '#' || letter == ':') escaped.append(backslashes + 1, '\\');
    if (letter == '$') escaped += '$';
    escaped += letter;
    backslashes = letter == '\\' ? backslashes + 1 : 0;
  }
  return escaped;
}

}  // namespace

std::string make_rule(std::string_view target, std::span<const std::string> inputs) {
  std::string rule = escape(target) + ":";
  for (const std::string& input : inputs) rule += " " + escape(input);
  return rule + "\n";
}

void Depfile::add(std::string_view output, std::span<const std::string> inputs) {
  if (arguments_.dependency_target.empty()) rules_ += make_rule(output, inputs);
  for (const std::string& input : inputs) {
    if (known_.insert(input).second) inputs_.push_back(input);
  }
}

std::string Depfile::text() const {
  std::string text = arguments_.dependency_target.empty() ? rules_ : make_rule(arguments_.dependency_target, inputs_);
  if (arguments_.phony_dependencies) {
    for (const std::string& input : inputs_) text += make_rule(input, {});
  }
  return text;
}

void refresh_time(const std::string& output, std::span<const std::string> inputs) {
  std::error_code ignored;
  const auto written = std::filesystem::last_write_time(output, ignored);
  const auto is_newer = [&](const std::string& input) {
    return std::filesystem::last_write_time(input, ignored) > written;
  };
  if (std::ranges::any_of(inputs, is_newer)) utimensat(AT_FDCWD, output.c_str(), nullptr, 0);
}

}  // namespace kiln::cli
