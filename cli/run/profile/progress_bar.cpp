#include "cli/run/profile/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include "cli/system/terminal.h"

namespace kiln::cli::run {
namespace {

using Clock = std::chrono::steady_clock;

/// A run that is shorter than this shows nothing.
constexpr std::chrono::milliseconds kFirstFrame(300);
constexpr std::chrono::milliseconds kFrame(100);

}  // namespace

ProgressBar::ProgressBar()
    : next_frame_(can_redraw(STDERR_FILENO) ? Clock::now() + kFirstFrame : Clock::time_point::max()) {}

ProgressBar::~ProgressBar() {
  if (is_drawn_) redraw_line(STDERR_FILENO, "");
}

void ProgressBar::show(void* bar, double share) {
  ProgressBar& self = *static_cast<ProgressBar*>(bar);
  const Clock::time_point now = Clock::now();
  if (now < self.next_frame_) return;
  self.next_frame_ = now + kFrame;
  self.is_drawn_ = true;
  redraw_line(STDERR_FILENO, fmt::format("{} {:.0f}%", progress_bar(share), 100 * share));
}

}  // namespace kiln::cli::run
