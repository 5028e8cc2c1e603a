// How far a bake has come: a bar on a terminal, and elsewhere a line for each output that was not up to date.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "cli/report/statistics.h"

namespace kiln::cli {

class Progress {
 public:
  /// Writes to this file descriptor, or nowhere if it is negative.
  Progress(size_t total, int descriptor);
  Progress(const Progress&) = delete;
  /// Wipes the bar.
  ~Progress();

  // Any thread may call these.

  /// Draws the bar or, where there is none, adds a line for print().
  void count(const Outcome& outcome, std::string& lines);
  void print(std::string_view lines) const;

 private:
  void draw_bar(size_t done, const Outcome& outcome);

  size_t total_;
  int descriptor_;
  bool has_bar_;
  std::atomic<size_t> done_ = 0;
  std::atomic<size_t> failed_ = 0;
  std::atomic<int64_t> last_frame_ = 0;
};

}  // namespace kiln::cli
