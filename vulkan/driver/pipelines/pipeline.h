// A pipeline: its ELF file, loaded into the GPU's memory.
#pragma once

#include "vulkan/driver/pipelines/compiler.h"

namespace kiln::vk {

struct Pipeline {
  /// Throws Failure unless the file is sound and agrees with the source's layout.
  Pipeline(Device& device, std::span<const uint8_t> elf, const PipelineSource& source);
  uint64_t entry_address(const object::Executable& executable) const;

  object::Pipeline object;
  GpuBuffer text;
  PipelineLayout layout;
  GraphicsState graphics;
};

}  // namespace kiln::vk

KILN_HANDLE(Pipeline);
