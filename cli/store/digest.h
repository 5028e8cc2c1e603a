// The hashes by which a bake knows what has changed, and what is alike.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

namespace kiln::cli {

/// 128 bits of XXH3: safe against accidents, not against someone who forges a collision. Zero stands for "no file".
struct Digest {
  uint64_t low = 0;
  uint64_t high = 0;

  bool operator==(const Digest&) const = default;
  [[nodiscard]] bool is_absent() const { return *this == Digest(); }
  [[nodiscard]] std::string hex() const;
};

struct DigestHash {
  size_t operator()(const Digest& digest) const { return digest.low; }
};

Digest digest_of(std::string_view bytes);

inline Digest digest_of(std::span<const uint32_t> words) {
  return digest_of({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
}

/// Absent unless a regular file can be read there.
Digest digest_of_file(const std::string& path);

/// Of this program's file and of the compilers that it loads, so that any change to Kiln changes every key.
Digest digest_of_kiln();

/// A file as a build found it, or a place where it found none.
struct Input {
  std::string path;
  Digest digest;

  bool operator==(const Input&) const = default;
};

/// What a build saw at each path. A path at which it saw two things matches no file, so that it counts as changed.
class Sightings {
 public:
  void add(const std::string& path, const Digest& digest);
  [[nodiscard]] const std::unordered_map<std::string, Digest>& all() const { return digests_; }

 private:
  std::unordered_map<std::string, Digest> digests_;
};

/// Reads each file once, however many pipelines depend on it. It serves one thread.
class FileDigests {
 public:
  Digest operator()(const std::string& path);

 private:
  std::unordered_map<std::string, Digest> digests_;
};

}  // namespace kiln::cli
