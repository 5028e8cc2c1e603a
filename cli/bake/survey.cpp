#include "cli/bake/survey.h"

#include <algorithm>
#include <filesystem>

#include "cli/input/settings.h"
#include "cli/input/shader_file.h"
#include "cli/system/files.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxFiles = 1000;
constexpr size_t kNowhere = std::string_view::npos;

/// Each with its opening quote or bracket.
std::vector<std::string> included_names(std::string_view text) {
  constexpr std::string_view kWord = "include";
  std::vector<std::string> names;
  for (size_t word = text.find(kWord); word != kNowhere; word = text.find(kWord, word + 1)) {
    const size_t open = text.find_first_not_of(" \t", word + kWord.size());
    if (open == kNowhere || (text[open] != '"' && text[open] != '<')) continue;
    names.emplace_back(text.substr(open, text.find_first_of("\">\n", open + 1) - open));
    std::ranges::replace(names.back(), '\\', '/');
  }
  return names;
}

/// A macro's name may be split over lines.
void append_spliced(std::string& joined, std::string_view text) {
  for (size_t splice = text.find("\\\n"); splice != kNowhere; splice = text.find("\\\n")) {
    joined += text.substr(0, splice);
    text.remove_prefix(splice + 2);
  }
  joined.append(text).append("\n");
}

/// Empty if there is no such file.
std::string find_include(const std::string& name, const std::string& includer, std::span<const std::string> folders) {
  std::error_code ignored;
  const fs::path beside = fs::path(folder_of(includer)) / name.substr(1);
  if (name.starts_with('"') && fs::is_regular_file(beside, ignored)) return beside;
  for (const std::string& folder : folders) {
    const fs::path path = fs::path(folder) / name.substr(1);
    if (fs::is_regular_file(path, ignored)) return path;
  }
  return {};
}

}  // namespace

bool has_absolute_include(std::string_view text) {
  return std::ranges::any_of(included_names(text), [](const std::string& name) { return name.find('/') == 1; });
}

Survey::Survey(const std::string& path, std::span<const std::string> include_folders) {
  std::vector<std::string> paths = {path};
  for (size_t i = 0; i < std::min(paths.size(), kMaxFiles); ++i) {
    for (const std::string& name : add_file(paths[i])) {
      has_includes_ = true;
      std::string found = find_include(name, paths[i], include_folders);
      if (!found.empty() && std::ranges::count(paths, found) == 0) paths.push_back(std::move(found));
    }
  }
}

/// Returns the names that the file includes, unless it has been seen.
std::vector<std::string> Survey::add_file(const std::string& path) {
  const std::optional<std::string> bytes = read_if_present(path);
  if (!bytes || std::ranges::count(texts_, digest_of(*bytes)) != 0) return {};
  const size_t start = joined_.size();
  try {
    append_spliced(joined_, frontend::decode_text(*bytes, path));
  } catch (const Error&) {
    return {};  // Its job reports that.
  }
  texts_.push_back(digest_of(*bytes));
  return included_names(std::string_view(joined_).substr(start));
}

bool Survey::mentions(std::string_view word) {
  const auto [entry, is_new] = mentioned_.try_emplace(std::string(word));
  if (is_new) entry->second = joined_.find(word) != kNowhere;
  return entry->second;
}

std::vector<std::string> Survey::relevant(const std::vector<std::string>& defines) {
  std::string values;
  for (const std::string& define : defines) values.append(define, macro_of(define).size());
  // Pasting can make any name, and a comment in a value can hide other defines.
  if (defines.empty() || mentions("##") || values.find("##") != kNowhere || values.find("/*") != kNowhere)
    return defines;
  std::vector<std::string> kept;
  for (const std::string& define : defines) {
    const std::string_view macro = macro_of(define);
    const bool is_reserved = macro.starts_with("GL_") || macro.find("__") != kNowhere || macro == "VULKAN";
    if (is_reserved || mentions(macro) || values.find(macro) != kNowhere) kept.push_back(define);
  }
  return kept;
}

}  // namespace kiln::cli
