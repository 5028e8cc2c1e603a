// A cache's data is Vulkan's header and then, for each pipeline, an EntryHeader and its ELF file.
#include "vulkan/driver/pipelines/cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "isa/object/elf.h"
#include "vulkan/driver/device/instance.h"

namespace kiln::vk {
namespace {

constexpr uint32_t kCacheVersion = 1;

struct EntryHeader {
  Hash key;
  Hash checksum;  // Of the key and the file.
  uint64_t bytes;
};

/// Takes values without padding, and ranges of them.
class Hasher {
 public:
  template <class... Values>
  Hasher& add(const Values&... values) {
    (add_one(values), ...);
    return *this;
  }

  Hash finish() const {
    const XXH128_hash_t hash = XXH3_128bits(bytes_.data(), bytes_.size());
    return {hash.low64, hash.high64};
  }

 private:
  template <class T>
  void add_one(const T& value) {
    if constexpr (std::ranges::range<T>) {
      add_one(std::size(value));
      append(std::data(value), std::size(value));
    } else {
      append(&value, 1);
    }
  }

  template <class T>
  void append(const T* items, size_t count) {
    static_assert(std::has_unique_object_representations_v<T>);
    bytes_.append(std::string_view(reinterpret_cast<const char*>(items), count * sizeof(T)));
  }

  std::string bytes_;
};

VkResult get_data(VkDevice, VkPipelineCache cache, size_t* size, void* data) { return cache->save(size, data); }

void merge_caches(VkDevice, VkPipelineCache into, uint32_t count, const VkPipelineCache* sources) {
  for (const VkPipelineCache source : std::span(sources, count)) into->merge(*source);
}

}  // namespace

VkPipelineCacheHeaderVersionOne pipeline_cache_header() {
  VkPipelineCacheHeaderVersionOne header = {sizeof header, VK_PIPELINE_CACHE_HEADER_VERSION_ONE};
  const Hash uuid = Hasher().add(compiler_name(), kCacheVersion, object::kFormatVersion).finish();
  std::memcpy(header.pipelineCacheUUID, uuid.data(), VK_UUID_SIZE);
  return header;
}

Hash checksum(const Hash& key, std::span<const uint8_t> bytes) { return Hasher().add(key, bytes).finish(); }

Hash cache_key(const PipelineSource& source, std::string_view options) {
  Hasher hasher;
  hasher.add(options, source.robustness, source.shaders.size(), source.layout.slots.size(),
             source.layout.push_constant_bytes);
  for (const auto& [stage, spirv, entry_point, constants, subgroup_size] : source.shaders)
    hasher.add(stage, subgroup_size, spirv, std::string_view(entry_point),
               std::span(constants.pMapEntries, constants.mapEntryCount),
               std::span(static_cast<const uint8_t*>(constants.pData), constants.dataSize));
  for (const object::DescriptorSlot& slot : source.layout.slots)
    hasher.add(slot.set, slot.binding, slot.kind, slot.count, slot.offset);
  if (const GraphicsState* state = source.graphics) {
    const sim::MultisampleState& samples = state->multisample;
    hasher.add(state->vertex_bindings, state->attributes, state->topology, state->patch_control_points,
               state->color_formats, state->blends, samples.samples, samples.sample_shading, samples.alpha_to_coverage,
               state->raster.discard, state->raster.polygon_mode, state->multiview, state->depth_stencil_format);
  }
  return hasher.finish();
}

PipelineCache::PipelineCache(std::span<const uint8_t> data) {
  const VkPipelineCacheHeaderVersionOne header = pipeline_cache_header();
  if (data.size() < sizeof header || std::memcmp(data.data(), &header, sizeof header) != 0) return;
  data = data.subspan(sizeof header);
  for (EntryHeader entry; data.size() >= sizeof entry; data = data.subspan(entry.bytes)) {
    std::memcpy(&entry, data.data(), sizeof entry);
    data = data.subspan(sizeof entry);
    if (entry.bytes > data.size()) return;
    if (checksum(entry.key, data.first(entry.bytes)) == entry.checksum)
      insert(entry.key, to_vector(data.data(), entry.bytes));
  }
}

std::optional<std::vector<uint8_t>> PipelineCache::find(const Hash& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = files_.find(key);
  return found == files_.end() ? std::nullopt : std::optional(found->second);
}

void PipelineCache::insert(const Hash& key, std::vector<uint8_t> elf) {
  const std::scoped_lock lock(mutex_);
  files_.emplace(key, std::move(elf));
}

void PipelineCache::merge(const PipelineCache& other) {
  const std::scoped_lock lock(mutex_, other.mutex_);
  files_.insert(other.files_.begin(), other.files_.end());
}

VkResult PipelineCache::save(size_t* size, void* data) const {
  const std::scoped_lock lock(mutex_);
  const size_t capacity = data ? *size : SIZE_MAX;
  *size = 0;
  const auto append = [&](const auto& header, std::span<const uint8_t> body) {
    if (capacity - *size < sizeof header + body.size()) return false;
    if (auto* bytes = static_cast<uint8_t*>(data)) {
      std::memcpy(bytes + *size, &header, sizeof header);
      std::ranges::copy(body, bytes + *size + sizeof header);
    }
    *size += sizeof header + body.size();
    return true;
  };
  if (!append(pipeline_cache_header(), {})) return VK_INCOMPLETE;
  for (const auto& [key, elf] : files_)
    if (!append(EntryHeader{key, checksum(key, elf), elf.size()}, elf)) return VK_INCOMPLETE;
  return VK_SUCCESS;
}

CommandTable pipeline_cache_commands() {
  return {
      KILN_COMMAND(vkCreatePipelineCache, kCreate),
      KILN_COMMAND(vkDestroyPipelineCache, kDestroy),
      KILN_COMMAND(vkGetPipelineCacheData, get_data),
      KILN_COMMAND(vkMergePipelineCaches, merge_caches),
  };
}

}  // namespace kiln::vk
