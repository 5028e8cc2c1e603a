// Device memory, buffers and buffer views.
#pragma once

#include "isa/amd/registers/descriptors.h"
#include "vulkan/driver/device/device.h"

namespace kiln::vk {

struct DeviceMemory {
  DeviceMemory(Device& device, const VkMemoryAllocateInfo& info);
  GpuBuffer storage;
};

struct Buffer {
  Buffer(Device&, const VkBufferCreateInfo& info) : size(info.size) {}
  uint64_t range(uint64_t offset, uint64_t bytes) const { return bytes == VK_WHOLE_SIZE ? size - offset : bytes; }
  template <class T>
  T read(uint64_t offset) const {
    T value;
    std::memcpy(&value, place.host + offset, sizeof value);
    return value;
  }

  uint64_t size;
  Place place;
};

struct BufferView {
  BufferView(Device&, const VkBufferViewCreateInfo& info);
  reg::BufferDescriptor descriptor;
};

void set_requirements(VkMemoryRequirements2& out, uint64_t bytes);

/// The commands that buffers and images share.
inline constexpr auto kBindMemory = [](VkDevice, auto* resource, auto* memory, VkDeviceSize offset) {
  resource->place = memory->storage.place() + offset;
};
template <auto resource>
inline constexpr auto kBindMemory2 = [](VkDevice device, uint32_t count, const auto* infos) {
  for (const auto& info : std::span(infos, count)) {
    kBindMemory(device, info.*resource, info.memory, info.memoryOffset);
    if (const auto* status = find_in_chain<VkBindMemoryStatusKHR>(info.pNext, VkBindMemoryStatusKHR::kType))
      *status->pResult = VK_SUCCESS;
  }
};
inline constexpr auto kGetRequirements = [](VkDevice, auto* resource, VkMemoryRequirements* out) {
  VkMemoryRequirements2 requirements = {};
  set_requirements(requirements, resource->size);
  *out = requirements.memoryRequirements;
};

}  // namespace kiln::vk

KILN_HANDLE(DeviceMemory);
KILN_HANDLE(Buffer);
KILN_HANDLE(BufferView);
