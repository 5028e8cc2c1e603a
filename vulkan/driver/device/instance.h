// The instance, and its one physical device.
#pragma once

#include "isa/amd/encoding/chip.h"
#include "vulkan/driver/dispatch.h"

namespace kiln::vk {

struct PhysicalDevice : Dispatchable {
  uint32_t program_version = 0;  // Of Vulkan, as its instance asked.
};

/// Throws Failure if `info` asks for a feature of Vulkan 1.0 to 1.3 that the physical device lacks.
void check_features(const VkDeviceCreateInfo& info);

/// The text of KILN_OPTIONS.
std::string compiler_options();

/// The chip that --target names there; without one, gfx1030.
const enc::Chip& simulated_chip();

/// What a pipeline cache's header must hold.
VkPipelineCacheHeaderVersionOne pipeline_cache_header();

}  // namespace kiln::vk

KILN_HANDLE(PhysicalDevice);

namespace kiln::vk {

struct Instance : Dispatchable {
  VkPhysicalDevice_T physical_device;
};

}  // namespace kiln::vk

KILN_HANDLE(Instance);
