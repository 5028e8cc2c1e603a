// Descriptor sets: real descriptor bits, in memory that shaders read.
#pragma once

#include "vulkan/driver/descriptors/layout.h"

namespace kiln::vk {

struct DescriptorSet {
  DescriptorSet(Device& device, std::shared_ptr<const SetLayout> set_layout);

  const Gpu& gpu;
  std::shared_ptr<const SetLayout> layout;
  GpuBuffer storage;
  std::vector<reg::BufferDescriptor> dynamic_buffers;  // Without their dynamic offsets.
};

}  // namespace kiln::vk

KILN_HANDLE(DescriptorSet);
