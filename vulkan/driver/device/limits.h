// The device's limits. Those that the driver itself needs have names.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>

namespace kiln::vk {

inline constexpr uint32_t kComputeQueues = 2;
inline constexpr uint32_t kMaxSets = 32;
inline constexpr uint32_t kMaxPushConstantBytes = 256;
inline constexpr uint32_t kMaxVertexBindings = 32;
inline constexpr uint32_t kMaxColorAttachments = 8;
inline constexpr uint32_t kMaxViewports = 16;
inline constexpr uint32_t kMaxImageSize = 16384;
inline constexpr uint32_t kMaxImageDepth = 2048;  // And layers.
inline constexpr uint32_t kMaxDescriptors = 1 << 20;
inline constexpr uint32_t kMaxDynamicUniformBuffers = 16;
inline constexpr uint32_t kMaxDynamicStorageBuffers = 8;
inline constexpr uint32_t kMaxInlineBlockBytes = 4096;
inline constexpr uint32_t kTexelBufferAlignment = 16;
inline constexpr uint64_t kHeapBytes = uint64_t{2} << 30;
inline constexpr VkSampleCountFlags kSampleCounts = 1 | 2 | 4 | 8;

extern const VkPhysicalDeviceLimits kLimits;

}  // namespace kiln::vk
