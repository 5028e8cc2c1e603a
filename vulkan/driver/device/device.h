// A logical device: a simulated GPU of its own, its queues and a compiler.
#pragma once

#include <memory>

#include "vulkan/driver/device/instance.h"
#include "vulkan/driver/device/limits.h"
#include "vulkan/driver/device/queue.h"
#include "vulkan/driver/device/robustness.h"

namespace kiln::vk {

class Compiler;
class PipelineProfile;

struct Device : Dispatchable {
  Device(PhysicalDevice&, const VkDeviceCreateInfo& info);
  ~Device();

  Gpu gpu;
  Scheduler scheduler{gpu};
  /// The one that can draw, and then those of the compute family.
  std::array<VkQueue_T, 1 + kComputeQueues> queues = {scheduler, scheduler, scheduler};
  /// With VK_KHR_maintenance5 the program's version, since the commands of later ones must not be found.
  uint32_t command_version = VK_API_VERSION_1_3;
  bool unrestricted_depth = false;
  Robustness robustness;
  std::string options;  // From KILN_OPTIONS.
  std::unique_ptr<Compiler> compiler;
  std::unique_ptr<PipelineProfile> profile;  // The last that was asked for.
};

}  // namespace kiln::vk

KILN_HANDLE(Device);
