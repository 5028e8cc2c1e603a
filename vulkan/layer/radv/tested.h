// The releases of RADV and the chips on which the layer acts.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string_view>

#include "vulkan/layer/radv/record.h"

namespace kiln::layer {

struct Chip {
  std::string_view radv_name;
  const char* target;
  bool has_ngg;  // Those without it also get a pointer to the group counts.
};

struct TestedDriver {
  uint32_t version;
  const RecordLayout* records;
  Chip chip;
};

/// Throws Fallback for any other driver, release or chip.
const TestedDriver& find_tested(const VkPhysicalDeviceProperties& device, VkDriverId driver);

}  // namespace kiln::layer
