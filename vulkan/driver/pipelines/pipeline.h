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
  Robustness robustness;
  bool unrestricted_depth;
};

}  // namespace kiln::vk

KILN_HANDLE(Pipeline);

namespace kiln::vk {

/// What the chain of a stage or of a shader object asks for; 0 if nothing.
uint32_t required_subgroup_size(const void* chain);

/// Without a cache. Reports and throws Failure.
std::unique_ptr<VkPipeline_T> compile_pipeline(Device& device, const PipelineSource& source);

}  // namespace kiln::vk
