// Reading Vulkan's structures, for the driver and the layer.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>

#include "api/kiln.h"

namespace kiln::vk {

template <class T>
const T* find_in_chain(const void* next, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(next);
  while (link && link->sType != type) link = link->pNext;
  return reinterpret_cast<const T*>(link);
}

inline bool asks_for_robust_buffers(const VkDeviceCreateInfo& info) {
  const auto* chained =
      find_in_chain<VkPhysicalDeviceFeatures2>(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  const VkPhysicalDeviceFeatures* features = chained ? &chained->features : info.pEnabledFeatures;
  return features && features->robustBufferAccess;
}

constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

constexpr KilnTopology primitive_kind(VkPrimitiveTopology topology) {
  switch (topology) {
    case VK_PRIMITIVE_TOPOLOGY_POINT_LIST: return KILN_TOPOLOGY_POINTS;
    case VK_PRIMITIVE_TOPOLOGY_LINE_LIST:
    case VK_PRIMITIVE_TOPOLOGY_LINE_STRIP:
    case VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY:
    case VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY: return KILN_TOPOLOGY_LINES;
    default: return KILN_TOPOLOGY_TRIANGLES;
  }
}

}  // namespace kiln::vk
