#include "cli/folder/filter.h"

#include <fnmatch.h>

#include <algorithm>

namespace kiln::cli {
namespace {

/// Both start with a slash.
bool matches_from_root(const std::string& pattern, const std::string& path, size_t from = 0) {
  if (fnmatch(pattern.c_str(), path.c_str(), FNM_LEADING_DIR) == 0) return true;
  // Each `/**/` from `from` on may also stand for a single slash.
  constexpr std::string_view kAnyFolders = "/**/";
  for (size_t at = pattern.find(kAnyFolders, from); at != std::string::npos; at = pattern.find(kAnyFolders, at + 1)) {
    if (matches_from_root(std::string(pattern).erase(at, kAnyFolders.size() - 1), path, at)) return true;
  }
  return false;
}

bool matches_any(const std::vector<std::string>& patterns, std::string_view path) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    if (pattern.ends_with('/')) pattern.remove_suffix(1);
    std::string rooted = pattern.find('/') == std::string_view::npos ? "/**/" : "/";
    if (pattern.starts_with("./")) pattern.remove_prefix(1);
    if (pattern.starts_with('/')) pattern.remove_prefix(1);
    return matches_from_root(rooted.append(pattern), std::string("/").append(path));
  });
}

}  // namespace

bool Filter::includes(std::string_view path) const { return included.empty() || matches_any(included, path); }

bool Filter::excludes(std::string_view path) const { return matches_any(excluded, path); }

}  // namespace kiln::cli
