// A feature or a property is stated once, in the struct of its Vulkan version. Runs say where else the API repeats it.
#pragma once

#include "vulkan/driver/dispatch.h"

namespace kiln::vk {

/// Members in a row of one of the driver's structs, and the struct of a chain that holds the same.
struct Run {
  VkStructureType type;
  const void* first;
  size_t bytes;
  size_t offset = sizeof(VkBaseOutStructure);
};

#define KILN_RUN(type, from, first, last)                \
  VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, &from.first, \
      offsetof(decltype(from), last) + sizeof from.last - offsetof(decltype(from), first)
#define KILN_ONE(type, from, member) KILN_RUN(type, from, member, member)

inline void fill_chain(void* chain, std::span<const Run> runs) {
  for (const Run& run : runs)
    if (auto* bytes = find_output<uint8_t>(chain, run.type)) std::memcpy(bytes + run.offset, run.first, run.bytes);
}

}  // namespace kiln::vk
