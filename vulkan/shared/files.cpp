#include "vulkan/shared/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <system_error>

namespace kiln::vk {

std::string hex(uint64_t value) {
  std::array<char, 17> digits{};
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64, value);
  return digits.data();
}

std::optional<std::string> read_file(const std::filesystem::path& path) try {
  if (!std::filesystem::is_regular_file(path)) return std::nullopt;
  return File(path, O_RDONLY).read_from(0);
} catch (const std::system_error&) {
  return std::nullopt;
}

File::File(const std::filesystem::path& path, int flags)
    : path_(path), descriptor_(open(path.c_str(), flags | O_CLOEXEC | (flags == O_RDONLY ? 0 : O_CREAT), 0666)) {
  check(descriptor_ >= 0);
}

File::~File() { close(descriptor_); }

void File::check(bool succeeded) const {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), path_);
}

void File::lock() const { check(TEMP_FAILURE_RETRY(flock(descriptor_, LOCK_EX)) == 0); }

size_t File::size() const {
  struct stat status {};
  check(fstat(descriptor_, &status) == 0);
  return status.st_size;
}

std::string File::read_from(size_t offset) const {
  std::string text(std::max(size(), offset) - offset, '\0');
  const ssize_t count = pread(descriptor_, text.data(), text.size(), static_cast<off_t>(offset));
  check(count >= 0);
  text.resize(count);
  return text;
}

void File::append(std::string_view text) const {
  errno = ENOSPC;  // A short write sets none.
  check(write(descriptor_, text.data(), text.size()) == std::ssize(text));
}

void File::write_from(size_t offset, std::string_view text) const {
  errno = ENOSPC;
  check(pwrite(descriptor_, text.data(), text.size(), static_cast<off_t>(offset)) == std::ssize(text));
  check(ftruncate(descriptor_, static_cast<off_t>(offset + text.size())) == 0);
}

}  // namespace kiln::vk
