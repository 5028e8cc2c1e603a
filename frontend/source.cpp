#include "frontend/source.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <system_error>

#include "frontend/foreign.h"
#include "frontend/frontend.h"

namespace kiln::frontend {
namespace {

constexpr size_t kMaxFileBytes = size_t{256} << 20;  // Ends the reading of a device that never runs dry.
constexpr size_t kMaxQuotedBytes = 200;

/// Returns errno, or 0.
int read_all(int descriptor, std::string& bytes) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) return errno;
  const auto size = static_cast<size_t>(status.st_size);
  if (size > kMaxFileBytes) return EFBIG;
  bytes.resize(size + 1);
  for (size_t filled = 0; filled <= kMaxFileBytes;) {
    if (filled == bytes.size()) bytes.resize(2 * filled + 4096);
    const ssize_t count = read(descriptor, bytes.data() + filled, bytes.size() - filled);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return errno;
    filled += static_cast<size_t>(count);
    if (count == 0 || (filled == size && S_ISREG(status.st_mode))) {
      bytes.resize(filled);
      return 0;
    }
  }
  return EFBIG;
}

std::string from_utf16(std::string bytes, const std::string& name) {
  std::string text(2 * bytes.size(), '\0');
  char* input = bytes.data();
  char* output = text.data();
  size_t input_left = bytes.size();
  size_t output_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) != -1) {
    iconv(converter, &input, &input_left, &output, &output_left);
    iconv_close(converter);
  }
  if (input_left != 0) fail({name}, "cannot read this UTF-16 text; save it as UTF-8");
  text.resize(text.size() - output_left);
  return text;
}

void unify_line_ends(std::string& text) {
  size_t kept = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

}  // namespace

std::string read_file(const std::string& path) {
  std::string bytes;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 ? errno : read_all(descriptor, bytes);
  if (descriptor >= 0) close(descriptor);
  if (error == EFBIG) fail({path}, fmt::format("the file is larger than the limit of {} MiB", kMaxFileBytes >> 20));
  if (error != 0) fail({path}, "cannot read the file: " + std::generic_category().message(error));
  return bytes;
}

std::string decode_text(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  std::string text(bytes);
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) text = from_utf16(std::move(text), name);
  if (text.find('\0') != std::string::npos) {
    refuse_if_foreign(bytes, name);
    fail({name}, "the file holds a zero byte; if it is text, save it as UTF-8");
  }
  if (text.find('\r') != std::string::npos) unify_line_ends(text);
  return text;
}

std::string read_text(const std::string& path) { return decode_text(read_file(path), path); }

std::string extension_of(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  if (dot == std::string_view::npos || path[dot] == '/') return {};
  std::string extension(path.substr(dot + 1));
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\n") + 1 - first);
}

std::string describe(const Place& place, std::string_view severity, std::string_view cause) {
  if (place.line == 0) return fmt::format("{}: {}: {}", place.file, severity, cause);
  const std::string column = place.column == 0 ? "" : fmt::format(":{}", place.column);
  std::string message = fmt::format("{}:{}{}: {}: {}", place.file, place.line, column, severity, cause);
  std::string_view rest = place.text;
  for (size_t line = 1; line < place.line && !rest.empty(); ++line) take_line(rest);
  const std::string_view quoted = take_line(rest);
  if (trim(quoted).empty()) return message;
  return fmt::format("{}\n{:5} | {}{}", message, place.line, quoted.substr(0, kMaxQuotedBytes),
                     quoted.size() > kMaxQuotedBytes ? "..." : "");
}

void fail(const Place& place, std::string_view cause) { throw SourceError(describe(place, "error", cause)); }

}  // namespace kiln::frontend
