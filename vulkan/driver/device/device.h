// A logical device: a simulated GPU of its own, a queue and a compiler.
#pragma once

#include <memory>

#include "vulkan/driver/device/instance.h"
#include "vulkan/driver/device/queue.h"

namespace kiln::vk {

class Compiler;

struct Device : Dispatchable {
  Device(PhysicalDevice&, const VkDeviceCreateInfo& info);
  ~Device();

  Gpu gpu;
  VkQueue_T queue{gpu};
  bool unrestricted_depth = false;
  bool robust_buffers = false;
  std::string options;  // From KILN_OPTIONS.
  std::unique_ptr<Compiler> compiler;
};

}  // namespace kiln::vk

KILN_HANDLE(Device);
