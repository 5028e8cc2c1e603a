// What the layer needs of VK_KHR_pipeline_binary and VK_KHR_maintenance5, which Debian 12's headers lack.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstddef>
#include <cstdint>

static_assert(sizeof(void*) == 8, "RADV's records are known only for 64-bit programs");

#define KILN_TYPE(name) VK_STRUCTURE_TYPE_##name

namespace kiln::layer {

using Binary = struct OpaqueBinary*;

/// VkPipelineCreateFlags2CreateInfo, which overrules the flags of the create info.
struct CreateFlags2 {
  static constexpr auto kType = static_cast<VkStructureType>(1000470005);
  static constexpr uint64_t kCaptureData = uint64_t{1} << 31;
  VkStructureType type = kType;
  const void* next = nullptr;
  uint64_t flags = 0;
};

struct BinaryKey {
  VkStructureType type = static_cast<VkStructureType>(1000483003);
  void* next = nullptr;
  uint32_t size = 0;
  std::array<uint8_t, 32> bytes{};
};

struct BinaryData {
  size_t size = 0;
  const void* bytes = nullptr;
};

struct BinaryKeysAndData {
  uint32_t count = 0;
  const BinaryKey* keys = nullptr;
  const BinaryData* data = nullptr;
};

struct BinaryCreateInfo {
  VkStructureType type = static_cast<VkStructureType>(1000483001);
  const void* next = nullptr;
  const BinaryKeysAndData* keys_and_data = nullptr;
  VkPipeline pipeline = VK_NULL_HANDLE;
  const void* pipeline_create_info = nullptr;
};

struct BinaryHandlesInfo {
  VkStructureType type = static_cast<VkStructureType>(1000483009);
  const void* next = nullptr;
  uint32_t count = 0;
  Binary* binaries = nullptr;
};

struct BinaryDataInfo {
  VkStructureType type = static_cast<VkStructureType>(1000483006);
  void* next = nullptr;
  Binary binary = nullptr;
};

/// VkPipelineBinaryInfoKHR, which has a pipeline made from binaries.
struct BinaryInfo {
  VkStructureType type = static_cast<VkStructureType>(1000483002);
  const void* next = nullptr;
  uint32_t count = 0;
  const Binary* binaries = nullptr;
};

using CreateBinaries = VkResult (*)(VkDevice, const BinaryCreateInfo*, const VkAllocationCallbacks*,
                                    BinaryHandlesInfo*);
using DestroyBinary = void (*)(VkDevice, Binary, const VkAllocationCallbacks*);
using GetBinaryData = VkResult (*)(VkDevice, const BinaryDataInfo*, BinaryKey*, size_t*, void*);

}  // namespace kiln::layer
