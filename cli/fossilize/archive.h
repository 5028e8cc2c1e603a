// Fossilize's stream archive, a .foz file: a header, and then entries that were appended one by one as a program ran.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace kiln::cli::fossilize {

/// The kinds of entry, as the format numbers them.
enum class Tag : uint8_t {
  Application,
  Sampler,
  SetLayout,
  PipelineLayout,
  ShaderModule,
  RenderPass,
  GraphicsPipeline,
  ComputePipeline,
  ApplicationLink,
  RayTracingPipeline
};
inline constexpr size_t kTagCount = 10;

/// What entries refer to each other by. 0 is Vulkan's null handle.
using Hash = uint64_t;

struct Entry {
  Tag tag = Tag::Application;
  Hash hash = 0;
  uint64_t offset = 0;  // Of the payload.
  uint32_t stored_bytes = 0;
  uint32_t compression = 0;
  uint32_t checksum = 0;  // 0 if none was computed.
  uint32_t bytes = 0;

  /// As in "shader module 0123456789abcdef".
  [[nodiscard]] std::string description() const;
  /// Throws Error.
  [[noreturn]] void fail_as_damaged(std::string_view cause) const;
};

/// It holds only an index in memory. Its methods may run on many threads at once, and throw Error.
class Archive {
 public:
  /// Gives exactly that many bytes of the file, or throws Error.
  using Read = std::function<std::string(uint64_t offset, size_t count)>;

  Archive(uint64_t size, Read read);

  [[nodiscard]] const std::map<Hash, Entry>& entries(Tag tag) const { return entries_[static_cast<size_t>(tag)]; }
  [[nodiscard]] const Entry& at(Tag tag, Hash hash) const;

  /// The payload as the file has it.
  [[nodiscard]] std::string stored(const Entry& entry) const;
  /// The payload, checked and inflated.
  [[nodiscard]] std::string payload(const Entry& entry) const;

  /// The bytes at the end that are no whole entry, as a program that was killed leaves them.
  [[nodiscard]] uint64_t unread_bytes() const { return unread_bytes_; }

 private:
  Read read_;
  std::array<std::map<Hash, Entry>, kTagCount> entries_;
  uint64_t unread_bytes_ = 0;
};

}  // namespace kiln::cli::fossilize
