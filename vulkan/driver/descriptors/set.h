// Descriptor sets: real descriptor bits, in memory that shaders read.
#pragma once

#include "vulkan/driver/descriptors/layout.h"

namespace kiln::vk {

/// One descriptor of a set.
struct SetElement {
  const Gpu& gpu;
  const SetBinding& binding;
  uint8_t* bytes;

  bool takes_sampler() const { return binding.immutable_samplers.empty(); }
  void store(const auto& words, uint32_t offset = 0) const { std::memcpy(bytes + offset, words.data(), sizeof words); }
};

struct DescriptorSet {
  DescriptorSet(Gpu& set_gpu, std::shared_ptr<const SetLayout> set_layout);
  /// An index past a binding's end runs on into the bindings that follow.
  SetElement element(uint32_t number, uint32_t index);

  const Gpu& gpu;
  std::shared_ptr<const SetLayout> layout;
  GpuBuffer storage;
  std::vector<reg::BufferDescriptor> dynamic_buffers;  // Without their dynamic offsets.
};

}  // namespace kiln::vk

KILN_HANDLE(DescriptorSet);
