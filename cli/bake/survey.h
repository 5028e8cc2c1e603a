// A quick look at a GLSL file and its includes, without preprocessing, to tell which macros cannot matter to it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cli/store/digest.h"

namespace kiln::cli {

/// It follows every include, whatever conditions surround it. What it says is right for a translation that reads no
/// other texts than it did.
class Survey {
 public:
  Survey(const std::string& path, std::span<const std::string> include_folders);

  /// Of the file, then of its includes. Empty if the file is no readable text.
  [[nodiscard]] const std::vector<Digest>& texts() const { return texts_; }
  [[nodiscard]] bool has_includes() const { return has_includes_; }

  /// Those of `defines` that the texts might notice.
  std::vector<std::string> relevant(const std::vector<std::string>& defines);

 private:
  std::vector<std::string> add_file(const std::string& path);
  bool mentions(std::string_view word);

  std::vector<Digest> texts_;
  std::string joined_;
  bool has_includes_ = false;
  std::unordered_map<std::string, bool> mentioned_;
};

}  // namespace kiln::cli
