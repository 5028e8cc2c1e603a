// Finds the cases to run, and reads lists of them.
#pragma once

#include <functional>

#include "cts/script/script.h"

namespace kiln::cts {

struct Case {
  std::string name;  // The file's path; for a shader-library test, `path:group.case`.
  std::function<Script()> load;
};

struct Selection {
  std::vector<std::string> paths;    // Files, folders, or names of shader-library tests.
  std::vector<std::string> lists;    // Files with one such path a line, relative to the list's folder.
  std::vector<std::string> matches;  // If there are any, a case's name must contain one of them.
  uint32_t every = 1;                // Of the cases that are left, the first and then every Nth.
};

/// In the order given, each folder sorted, and each case once.
std::vector<Case> find_cases(const Selection& selection);

/// Cases with a reason for each: lines of `NAME REASON...`, where NAME is the end of a case's name, from a `/` on.
class Annotations {
 public:
  Annotations() = default;
  /// `origin` names the list in errors.
  Annotations(std::string_view text, const std::string& origin);

  [[nodiscard]] const std::string* reason_for(std::string_view case_name) const;

 private:
  std::map<std::string, std::string, std::less<>> reasons_;
};

}  // namespace kiln::cts
