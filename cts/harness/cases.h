// Finds the cases to run, and reads lists of them.
#pragma once

#include <functional>

#include "cts/script/script.h"

namespace kiln::cts {

struct Case {
  std::string name;  // The file's path; for a shader-library test, `path:group.case`; or the Khronos CTS's name.
  std::function<Script()> load;  // Empty for a case of the Khronos CTS.
  bool is_missing = false;       // A list names it, and this build of the Khronos CTS lacks it.
};

struct Selection {
  std::vector<std::string> paths;    // Files, folders, or names of shader-library tests.
  std::vector<std::string> lists;    // Files with one such path a line, relative to the list's folder.
  std::vector<std::string> matches;  // If there are any, a case's name must contain one of them.
  uint32_t every = 1;                // Of the cases that are left, the first and then every Nth.
  uint32_t fraction = 1;             // Of those, about one in this many, as a hash of the name and `seed` decides.
  uint64_t seed = 0;
  uint32_t shard = 1;  // Of those, every `shard_count`th, starting with this one, counted from 1.
  uint32_t shard_count = 1;
};

struct ListEntry {
  std::string_view text;
  size_t line;
};

/// A list's lines, without comments and blank ones.
std::vector<ListEntry> list_entries(std::string_view text);

/// Each case once, and only those that the selection's matches, samples and shard leave.
std::vector<Case> narrow(std::vector<Case> found, const Selection& selection);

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
