// What --include and --exclude select.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

/// A pattern is a shell's, in which `*` also crosses folders. It matches a path, or a folder above it. One without a
/// slash does so at any depth.
struct Filter {
  std::vector<std::string> included;  // Empty stands for everything.
  std::vector<std::string> excluded;

  [[nodiscard]] bool is_empty() const { return included.empty() && excluded.empty(); }
  [[nodiscard]] bool includes(std::string_view path) const;
  [[nodiscard]] bool excludes(std::string_view path) const;
  [[nodiscard]] bool takes(std::string_view path) const { return includes(path) && !excludes(path); }
};

}  // namespace kiln::cli
