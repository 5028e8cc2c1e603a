#include "cli/bake/survey.h"

#include <algorithm>

#include "cli/bake/includes.h"
#include "cli/input/settings.h"
#include "cli/system/files.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

constexpr size_t kMaxFiles = 1000;
constexpr size_t kNowhere = std::string_view::npos;

/// A macro's name may be split over lines.
void append_spliced(std::string& joined, std::string_view text) {
  for (size_t splice = text.find("\\\n"); splice != kNowhere; splice = text.find("\\\n")) {
    joined += text.substr(0, splice);
    text.remove_prefix(splice + 2);
  }
  joined.append(text).append("\n");
}

}  // namespace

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
