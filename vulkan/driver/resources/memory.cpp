// Memory is always mapped and coherent: the host and the simulator see the same bytes.
#include "vulkan/driver/resources/memory.h"

#include "sim/texture/image_layout.h"
#include "vulkan/driver/device/limits.h"
#include "vulkan/driver/resources/formats.h"

namespace kiln::vk {
namespace {

uint64_t checked_size(uint64_t bytes) {
  if (bytes > kHeapBytes) throw Failure(VK_ERROR_OUT_OF_DEVICE_MEMORY);
  return bytes;
}

/// A robust shader may load across a buffer's end, which hangs some chips unless the rest is mapped. Without robustness
/// nothing is added, so that code which loads more than its source does is stopped.
uint64_t padding(const Device& device) {
  constexpr uint64_t kWidestScalarLoad = 64;
  const bool is_robust = device.robustness.buffers || device.robustness.per_pipeline;
  const bool is_needed = is_robust && device.gpu.hardware().has(sim::Trait::PartialScalarLoadErratum);
  return is_needed ? kWidestScalarLoad : 0;
}

void map_memory(VkDevice, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize, VkMemoryMapFlags, void** out) {
  *out = memory->storage.place().host + offset;
}

void get_commitment(VkDevice, VkDeviceMemory memory, VkDeviceSize* out) { *out = memory->storage.size(); }

VkDeviceAddress get_address(VkDevice, const VkBufferDeviceAddressInfo* info) { return info->buffer->place.address; }

void get_requirements2(VkDevice, const VkBufferMemoryRequirementsInfo2* info, VkMemoryRequirements2* out) {
  set_requirements(*out, info->buffer->size);
}

void predict_requirements(VkDevice, const VkDeviceBufferMemoryRequirements* info, VkMemoryRequirements2* out) {
  set_requirements(*out, info->pCreateInfo->size);
}

}  // namespace

DeviceMemory::DeviceMemory(Device& device, const VkMemoryAllocateInfo& info)
    : storage(device.gpu, checked_size(info.allocationSize) + padding(device), sim::Window::General) {}

BufferView::BufferView(Device& device, const VkBufferViewCreateInfo& info) {
  const TexelFormat format = texel_format(info.format, VK_IMAGE_ASPECT_COLOR_BIT);
  if (!format) throw Failure(VK_ERROR_FORMAT_NOT_SUPPORTED);
  const uint32_t stride = format.info().bytes;
  const reg::ChipLayout& chip = device.gpu.layout();
  descriptor = chip.buffer_descriptor(info.buffer->place.address + info.offset, stride,
                                      info.buffer->range(info.offset, info.range) / stride);
  chip.set_format(chip.buffer.format, descriptor, format.data);
  for (uint32_t channel = 0; channel < 4; ++channel) reg::dst_sel(channel).set(descriptor, format.swizzle[channel]);
}

void set_requirements(VkMemoryRequirements2& out, uint64_t bytes) {
  out.memoryRequirements = {align_up(bytes, 16), sim::kImageAlignment, 1};
  if (auto* dedicated =
          find_output<VkMemoryDedicatedRequirements>(out.pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS))
    dedicated->prefersDedicatedAllocation = dedicated->requiresDedicatedAllocation = false;
}

CommandTable memory_commands() {
  return {
      KILN_COMMAND(vkAllocateMemory, kCreate),
      KILN_COMMAND(vkFreeMemory, kDestroy),
      KILN_COMMAND(vkMapMemory, map_memory),
      KILN_COMMAND(vkUnmapMemory, kAlreadySo),
      KILN_COMMAND(vkFlushMappedMemoryRanges, kAlreadySo),
      KILN_COMMAND(vkInvalidateMappedMemoryRanges, kAlreadySo),
      KILN_COMMAND(vkGetDeviceMemoryCommitment, get_commitment),
      KILN_COMMAND(vkCreateBuffer, kCreate),
      KILN_COMMAND(vkDestroyBuffer, kDestroy),
      KILN_COMMAND(vkGetBufferMemoryRequirements, kGetRequirements),
      KILN_COMMAND(vkGetBufferMemoryRequirements2, get_requirements2),
      KILN_COMMAND(vkGetDeviceBufferMemoryRequirements, predict_requirements),
      KILN_COMMAND(vkBindBufferMemory, kBindMemory),
      KILN_COMMAND(vkBindBufferMemory2, kBindMemory2<&VkBindBufferMemoryInfo::buffer>),
      KILN_COMMAND(vkGetBufferDeviceAddress, get_address),
      KILN_COMMAND(vkCreateBufferView, kCreate),
      KILN_COMMAND(vkDestroyBufferView, kDestroy),
  };
}

}  // namespace kiln::vk
