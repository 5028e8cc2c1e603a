// Which promises about accesses out of bounds a device or a pipeline was created with.
#pragma once

#include "vulkan/driver/dispatch.h"

namespace kiln::vk {

struct Robustness {
  bool buffers = false;
  bool buffers2 = false;
  bool images = false;  // Either version.
  bool null_descriptors = false;
  bool per_pipeline = false;  // A pipeline may ask for more.

  static Robustness of(const VkDeviceCreateInfo& info);
  /// Adds what the chain of a pipeline or of one of its stages asks for.
  void add(const void* chain);
};

}  // namespace kiln::vk
