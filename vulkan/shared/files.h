// Files that several threads and processes may use at once.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::vk {

/// Sixteen digits.
std::string hex(uint64_t value);

/// Nothing unless a regular file can be read there.
std::optional<std::string> read_file(const std::filesystem::path& path);

/// An open file, which is created if need be. Every failure throws std::system_error.
class File {
 public:
  /// `flags` are those of open().
  File(const std::filesystem::path& path, int flags);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  /// Waits until no other File has the lock, and keeps it while this one lives.
  void lock() const;
  [[nodiscard]] size_t size() const;
  [[nodiscard]] std::string read_from(size_t offset) const;

  /// One call of write(), so that what others append does not come between.
  void append(std::string_view text) const;
  /// `text` becomes the end of the file.
  void write_from(size_t offset, std::string_view text) const;

 private:
  void check(bool succeeded) const;

  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace kiln::vk
