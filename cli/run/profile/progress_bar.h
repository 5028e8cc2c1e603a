// How far a long run has come, on standard error if that is a terminal.
#pragma once

#include <chrono>

namespace kiln::cli::run {

class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  /// Wipes the bar.
  ~ProgressBar();

  /// `bar` is one of these. It is the simulator's callback.
  static void show(void* bar, double share);

 private:
  std::chrono::steady_clock::time_point next_frame_;
  bool is_drawn_ = false;
};

}  // namespace kiln::cli::run
