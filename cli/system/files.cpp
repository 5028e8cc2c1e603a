#include "cli/system/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "frontend/source.h"

namespace kiln::cli {
namespace {

// The functions that return an int return errno, or 0.

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  return 0;
}

int write_file(const std::string& path, int flags, std::string_view bytes) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666);
  if (descriptor < 0) return errno;
  const int error = write_all(descriptor, bytes);
  return close(descriptor) != 0 && error == 0 ? errno : error;
}

int replace_file(const std::string& path, std::string_view bytes) {
  static std::atomic<uint64_t> serial;
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  std::string temporary;
  const auto write_temporary = [&] {
    temporary = fmt::format("{}.kiln-{}-{}.tmp", folder, getpid(), serial++);
    return write_file(temporary, O_CREAT | O_EXCL, bytes);
  };

  int error = write_temporary();
  if (error == ENOENT) {
    std::error_code failure;
    std::filesystem::create_directories(folder, failure);
    error = failure ? failure.value() : write_temporary();
  }
  while (error == EEXIST) error = write_temporary();  // A process in another container may have our id.
  if (error == 0 && std::rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) unlink(temporary.c_str());
  return error;
}

int write_path(const std::string& path, std::string_view bytes) {
  if (path == "-" || path == "/dev/stdout") return write_all(STDOUT_FILENO, bytes);
  if (path == "/dev/stderr") return write_all(STDERR_FILENO, bytes);
  if (path.ends_with('/')) return EISDIR;
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode)) return replace_file(path, bytes);
  // Renaming would put a plain file in the place of a link, a device or a pipe.
  std::error_code failure;
  const std::filesystem::path linked = std::filesystem::canonical(path, failure);
  if (!failure && std::filesystem::is_regular_file(linked, failure)) return replace_file(linked, bytes);
  return write_file(path, O_CREAT, bytes);
}

std::string escape_for_make(std::string_view path) {
  std::string escaped;
  for (const char letter : path) {
    if (letter == ' ' || letter == '#' || letter == ':') escaped += '\\';
    if (letter == '$') escaped += '$';
    escaped += letter;
  }
  return escaped;
}

}  // namespace

std::string read_input(const std::string& path) { return frontend::read_file(path == "-" ? "/dev/stdin" : path); }

std::string input_name(const std::string& path) { return path == "-" ? "<stdin>" : path; }

void write_output(const std::string& path, std::string_view bytes) {
  if (const int error = write_path(path, bytes)) {
    frontend::fail({path == "-" ? "<stdout>" : path},
                   "cannot write the file: " + std::generic_category().message(error));
  }
}

void print_diagnostic(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string make_rule(std::string_view target, std::span<const std::string> inputs) {
  std::string rule = escape_for_make(target) + ":";
  for (const std::string& input : inputs) rule += " " + escape_for_make(input);
  return rule + "\n";
}

}  // namespace kiln::cli
