// Pipeline caches: ELF files, by a hash of all that went into them.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "vulkan/driver/pipelines/compiler.h"

namespace kiln::vk {

using Hash = std::array<uint64_t, 2>;

Hash checksum(const Hash& key, std::span<const uint8_t> bytes);
Hash cache_key(const PipelineSource& source, std::string_view options);

class PipelineCache {
 public:
  /// Keeps the sound entries of the initial data, and ignores the rest.
  explicit PipelineCache(std::span<const uint8_t> data);
  PipelineCache(Device&, const VkPipelineCacheCreateInfo& info)
      : PipelineCache({static_cast<const uint8_t*>(info.pInitialData), info.initialDataSize}) {}

  std::optional<std::vector<uint8_t>> find(const Hash& key) const;
  void insert(const Hash& key, std::vector<uint8_t> elf);
  void merge(const PipelineCache& other);
  VkResult save(size_t* size, void* data) const;

 private:
  mutable std::mutex mutex_;
  std::map<Hash, std::vector<uint8_t>> files_;
};

}  // namespace kiln::vk

KILN_HANDLE(PipelineCache);
