// Has Mesa's RADV compile a pipeline, on a stub kernel driver that runs nothing.
#pragma once

#include "vulkan/driver/pipelines/compiler.h"

namespace kiln::aco {

/// The draw that is recorded has this first instance, by which its user SGPR is known.
inline constexpr uint32_t kMarkedInstance = 0x1257a9ce;

struct RadvOutput {
  std::vector<uint8_t> cache;      // A pipeline cache that holds this pipeline alone.
  std::vector<uint32_t> commands;  // The PM4 packets of one draw or dispatch with it.
  std::vector<object::DescriptorSlot> descriptor_layout;
};

/// Loads RADV the first time, for the life of the process. Throws vk::Failure if it is missing or is not the version
/// whose private formats radv_output.cpp reads.
void start_radv(const enc::Chip& chip, bool wave32);

RadvOutput compile_with_radv(const vk::PipelineSource& source);

}  // namespace kiln::aco
