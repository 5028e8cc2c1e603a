#include "cli/system/terminal.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/system/files.h"

namespace kiln::cli {
namespace {

constexpr size_t kBarWidth = 24;
constexpr std::string_view kWipeLine = "\r\x1b[K";

size_t columns_of(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

}  // namespace

bool can_redraw(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void redraw_line(int descriptor, std::string text) {
  // A line that wraps cannot be redrawn. The cut must not fall inside a character.
  size_t size = std::min(text.size(), columns_of(descriptor) - 1);
  while (size > 0 && (text[size] & 0xc0) == 0x80) --size;
  text.resize(size);
  write_all(descriptor, std::string(kWipeLine) + text);
}

std::string progress_bar(double share) {
  return fmt::format("[{:{}}]", std::string(static_cast<size_t>(kBarWidth * share), '='), kBarWidth);
}

}  // namespace kiln::cli
