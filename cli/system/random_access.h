// A file that is too large to read whole.
#pragma once

#include <cstdint>
#include <string>

namespace kiln::cli {

/// Any number of threads may read at once. It is not mapped, since another program may shorten it. Throws Error.
class RandomAccessFile {
 public:
  explicit RandomAccessFile(const std::string& path);
  ~RandomAccessFile();
  RandomAccessFile(const RandomAccessFile&) = delete;
  RandomAccessFile& operator=(const RandomAccessFile&) = delete;

  /// As it was when it was opened.
  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] std::string read(uint64_t offset, size_t count) const;

 private:
  int descriptor_;
  uint64_t size_ = 0;
};

}  // namespace kiln::cli
