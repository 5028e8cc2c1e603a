#include "cli/bake/progress.h"

#include <fmt/core.h>

#include <chrono>

#include "cli/system/files.h"
#include "cli/system/terminal.h"

namespace kiln::cli {
namespace {

constexpr std::chrono::milliseconds kFrame(50);

}  // namespace

Progress::Progress(size_t total, int descriptor)
    : total_(total), descriptor_(descriptor), has_bar_(can_redraw(descriptor)) {}

Progress::~Progress() {
  if (last_frame_ != 0) redraw_line(descriptor_, "");
}

void Progress::count(const Outcome& outcome, std::string& lines) {
  const size_t done = ++done_;
  if (outcome.failed()) ++failed_;
  if (descriptor_ < 0 || (outcome.origin == Origin::UpToDate && !outcome.failed())) return;
  if (has_bar_) {
    draw_bar(done, outcome);
    return;
  }
  const std::string_view word = outcome.failed() ? "failed" : kOriginNames[static_cast<size_t>(outcome.origin)];
  lines += fmt::format("[{}/{}] {} {}/{}\n", done, total_, word, outcome.target, outcome.pipeline);
}

void Progress::print(std::string_view lines) const { write_all(descriptor_, lines); }

void Progress::draw_bar(size_t done, const Outcome& outcome) {
  const int64_t frame = std::chrono::steady_clock::now().time_since_epoch() / kFrame;
  if (last_frame_.exchange(frame) == frame) return;
  const std::string bar = progress_bar(static_cast<double>(done) / static_cast<double>(total_));
  const std::string failures = failed_ != 0 ? fmt::format(", {} failed", failed_.load()) : "";
  redraw_line(descriptor_, fmt::format("{} {}/{}{} {}", bar, done, total_, failures, outcome.pipeline));
}

}  // namespace kiln::cli
