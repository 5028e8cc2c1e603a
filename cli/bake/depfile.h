// Rules that tell Make and Ninja what an output was made from.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "cli/arguments.h"

namespace kiln::cli {

/// Throws a frontend::SourceError for a name with a line break, which no rule can hold.
std::string make_rule(std::string_view target, std::span<const std::string> inputs);

/// The text of one dependency file, as -MT and -MP shape it.
class Depfile {
 public:
  explicit Depfile(const Arguments& arguments) : arguments_(arguments) {}

  void add(std::string_view output, std::span<const std::string> inputs);
  [[nodiscard]] std::string text() const;

 private:
  const Arguments& arguments_;
  std::string rules_;
  std::vector<std::string> inputs_;  // Each once.
  std::unordered_set<std::string> known_;
};

/// Moves an unchanged output's time past that of its inputs, or Make would ask for it again and again.
void refresh_time(const std::string& output, std::span<const std::string> inputs);

}  // namespace kiln::cli
