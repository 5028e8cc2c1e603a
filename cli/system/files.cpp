#include "cli/system/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "frontend/source.h"

namespace kiln::cli {
namespace {

// The functions that return an int return errno, or 0.

int write_file(const std::string& path, int flags, std::string_view bytes) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666);
  if (descriptor < 0) return errno;
  const int error = write_all(descriptor, bytes);
  return close(descriptor) != 0 && error == 0 ? errno : error;
}

std::string temporary_name(pid_t process, uint64_t serial) { return fmt::format(".kiln-{}-{}.tmp", process, serial); }

int write_and_rename(const std::string& path, std::string_view bytes) {
  static std::atomic<uint64_t> serial;
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  std::string temporary;
  const auto write_temporary = [&] {
    temporary = folder + temporary_name(getpid(), serial++);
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

int replace_file(const std::string& path, std::string_view bytes) {
  // A bake in another container cannot see that we are alive, and may have removed the temporary file.
  const int error = write_and_rename(path, bytes);
  return error == ENOENT ? write_and_rename(path, bytes) : error;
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

/// The process in a name that temporary_name() gives, or 0 for any other name.
pid_t writer_of(std::string_view name) {
  constexpr std::string_view kPrefix = ".kiln-";
  if (!name.starts_with(kPrefix)) return 0;
  pid_t process = 0;
  uint64_t serial = 0;
  std::from_chars(name.data() + kPrefix.size(), name.data() + name.size(), process);
  std::from_chars(name.data() + name.rfind('-') + 1, name.data() + name.size(), serial);
  return process > 0 && name == temporary_name(process, serial) ? process : 0;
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

bool read_pieces(const std::string& path, const std::function<void(std::string_view)>& take) {
  // Opening a pipe must not wait for its writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  struct stat status {};
  off_t left = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
  std::array<char, 65536> piece;
  while (left > 0) {
    const ssize_t count = read(descriptor, piece.data(), std::min(piece.size(), static_cast<size_t>(left)));
    if (count <= 0) break;
    take({piece.data(), static_cast<size_t>(count)});
    left -= count;
  }
  close(descriptor);
  return left == 0;
}

std::optional<std::string> read_if_present(const std::string& path) {
  std::string bytes;
  if (!read_pieces(path, [&](std::string_view piece) { bytes += piece; })) return std::nullopt;
  return bytes;
}

std::string read_start(const std::string& path, size_t count) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return {};
  std::string bytes(count, '\0');
  bytes.resize(static_cast<size_t>(std::max<ssize_t>(read(descriptor, bytes.data(), count), 0)));
  close(descriptor);
  return bytes;
}

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  return 0;
}

void remove_abandoned_files(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) return;
  while (const dirent* entry = readdir(listing.get())) {
    const pid_t writer = writer_of(entry->d_name);
    if (writer != 0 && kill(writer, 0) != 0 && errno == ESRCH) unlinkat(dirfd(listing.get()), entry->d_name, 0);
  }
}

}  // namespace kiln::cli
