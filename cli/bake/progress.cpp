#include "cli/bake/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>

#include "cli/system/files.h"

namespace kiln::cli {
namespace {

constexpr std::chrono::milliseconds kFrame(50);
constexpr size_t kBarWidth = 24;
constexpr std::string_view kWipeLine = "\r\x1b[K";

bool can_redraw(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

size_t columns_of(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress(size_t total, int descriptor)
    : total_(total), descriptor_(descriptor), has_bar_(can_redraw(descriptor)) {}

Progress::~Progress() {
  if (last_frame_ != 0) write_all(descriptor_, kWipeLine);
}

void Progress::count(const Outcome& outcome) {
  const size_t done = ++done_;
  if (outcome.failed()) ++failed_;
  if (descriptor_ < 0 || (outcome.origin == Origin::UpToDate && !outcome.failed())) return;
  if (has_bar_) {
    draw_bar(done, outcome);
    return;
  }
  const std::string_view word = outcome.failed() ? "failed" : kOriginNames[static_cast<size_t>(outcome.origin)];
  write_all(descriptor_, fmt::format("[{}/{}] {} {}/{}\n", done, total_, word, outcome.target, outcome.pipeline));
}

void Progress::draw_bar(size_t done, const Outcome& outcome) {
  const int64_t frame = std::chrono::steady_clock::now().time_since_epoch() / kFrame;
  if (last_frame_.exchange(frame) == frame) return;
  std::string line =
      fmt::format("[{:{}}] {}/{}{} {}", std::string(kBarWidth * done / total_, '='), kBarWidth, done, total_,
                  failed_ != 0 ? fmt::format(", {} failed", failed_.load()) : "", outcome.pipeline);
  // A line that wraps cannot be redrawn. The cut must not fall inside a character.
  size_t size = std::min(line.size(), columns_of(descriptor_) - 1);
  while (size > 0 && (line[size] & 0xc0) == 0x80) --size;
  line.resize(size);
  write_all(descriptor_, std::string(kWipeLine) + line);
}

}  // namespace kiln::cli
