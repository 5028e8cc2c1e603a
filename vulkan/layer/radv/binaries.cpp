#include "vulkan/layer/radv/binaries.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

#include "vulkan/layer/fallback.h"

namespace kiln::layer {
namespace {

void expect_binary(VkResult result) { fall_back_if(result != VK_SUCCESS, "RADV could not make a pipeline binary"); }

/// No key of RADV's own is the same.
BinaryKey key_of(std::span<const uint8_t> record) {
  const XXH128_hash_t hash = XXH3_128bits(record.data(), record.size());
  BinaryKey key = {.size = sizeof key.bytes};
  std::memcpy(key.bytes.data(), &hash, sizeof hash);
  return key;
}

}  // namespace

Binaries::Binaries(const NextDevice& next, VkPipeline pipeline) : Binaries(next) { create({.pipeline = pipeline}); }

Binaries::Binaries(const NextDevice& next, std::span<const Record> records) : Binaries(next) {
  std::vector<BinaryKey> keys;
  std::vector<BinaryData> data;
  for (const Record& record : records) {
    keys.push_back(key_of(record.bytes()));
    data.push_back({record.bytes().size(), record.bytes().data()});
  }
  const BinaryKeysAndData both = {static_cast<uint32_t>(records.size()), keys.data(), data.data()};
  create({.keys_and_data = &both});
}

Binaries::~Binaries() {
  for (Binary handle : handles_) next_.DestroyPipelineBinaryKHR(next_.handle, handle, nullptr);
}

void Binaries::create(const BinaryCreateInfo& source) {
  BinaryHandlesInfo result;
  expect_binary(next_.CreatePipelineBinariesKHR(next_.handle, &source, nullptr, &result));
  handles_.resize(result.count);
  result.binaries = handles_.data();
  expect_binary(next_.CreatePipelineBinariesKHR(next_.handle, &source, nullptr, &result));
}

std::vector<Record> Binaries::records(const RecordLayout& layout) const {
  std::vector<Record> records;
  for (Binary handle : handles_) {
    const BinaryDataInfo info = {.binary = handle};
    BinaryKey key;
    size_t size = 0;
    expect_binary(next_.GetPipelineBinaryDataKHR(next_.handle, &info, &key, &size, nullptr));
    std::vector<uint8_t> bytes(size);
    expect_binary(next_.GetPipelineBinaryDataKHR(next_.handle, &info, &key, &size, bytes.data()));
    records.emplace_back(layout, std::move(bytes));
  }
  return records;
}

}  // namespace kiln::layer
