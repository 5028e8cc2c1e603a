// The folder that --cache names: values by key, bounded in size, shared by any number of threads and processes.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/store/digest.h"

namespace kiln::cli {

/// Reads the argument of --cache-size: bytes, or a number with K, M or G. Throws Error.
uint64_t parse_size(std::string_view text);

/// An entry is a sealed file that holds its own key and appears by renaming, so it is whole or a miss.
/// No failure here fails a build.
class Cache {
 public:
  Cache(const std::string& folder, uint64_t max_bytes);
  Cache(const Cache&) = delete;
  /// Brings the cache within its size, and warns if it could not be written.
  ~Cache();

  [[nodiscard]] std::optional<std::string> load(const Digest& key) const;
  void store(const Digest& key, std::string_view value);

 private:
  [[nodiscard]] std::string path_of(const Digest& key) const;
  [[nodiscard]] uint64_t counted_blocks() const;
  void trim() const;

  std::string folder_;
  uint64_t max_blocks_;
  /// A file that grows by a byte for each block stored, so that its length tells the cache's size without a lock.
  int ledger_ = -1;
  std::atomic<bool> is_trimming_ = false;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace kiln::cli
