// What a GLSL text may include, found without preprocessing it.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace kiln::cli {

/// Those of all its #include lines, whatever conditions surround them. Each has its opening quote or bracket.
std::vector<std::string> included_names(std::string_view text);

bool has_absolute_include(std::string_view text);

/// The path of one of included_names(), or empty if there is no such file.
std::string find_include(const std::string& name, const std::string& includer, std::span<const std::string> folders);

/// Gathers all that many shaders may include, at any depth. It reads each file once.
class IncludeFinder {
 public:
  void search(const std::string& shader, const std::vector<std::string>& include_folders);

  /// By path: whether the file is a C header that Kiln wrote.
  [[nodiscard]] const std::map<std::string, bool>& found() const { return found_; }

 private:
  struct ScannedFile {
    std::vector<std::string> names;
    bool is_kilns_header = false;
  };

  const ScannedFile& scan(const std::string& path);

  std::unordered_map<std::string, ScannedFile> files_;
  std::map<std::vector<std::string>, std::set<std::string>> searched_;  // By the include folders.
  std::map<std::string, bool> found_;
};

}  // namespace kiln::cli
