// Keeps outcomes in a file as they arrive, so that an interrupted run can go on where it stopped.
#pragma once

#include <fstream>
#include <map>
#include <unordered_map>

#include "cts/run/outcome.h"

namespace kiln::cts {

/// All that a run's outcomes depend on, by a name that a user would know.
using Circumstances = std::map<std::string, std::string>;

class Journal {
 public:
  /// Makes the file, or reads it. Throws if it is another kind of file, or from a run in other circumstances.
  Journal(std::string path, const Circumstances& circumstances);

  /// The outcome from an earlier run, or null.
  [[nodiscard]] const Outcome* find(const std::string& name) const;
  void add(const std::string& name, const Outcome& outcome);

 private:
  void read(std::string_view text, const Circumstances& circumstances);
  void append(const std::string& text);

  std::string path_;
  std::ofstream file_;
  std::unordered_map<std::string, Outcome> earlier_;
};

}  // namespace kiln::cts
