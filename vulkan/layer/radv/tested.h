// The releases of RADV and the chips on which the layer acts.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string_view>

#include "isa/amd/registers/moved_registers.h"
#include "vulkan/layer/radv/record.h"

namespace kiln::layer {

struct Chip {
  std::string_view radv_name;
  const char* target;
  bool has_ngg;  // Those without it also lack wave32, and get a pointer to the group counts.
  bool has_alpha_in_depth_export = false;
  const std::span<const reg::MovedField>* moves = nullptr;
};

struct TestedDriver {
  uint32_t version;
  const RecordLayout* records;
  Chip chip;
};

/// Throws Fallback for any other driver, release or chip.
const TestedDriver& find_tested(const VkPhysicalDeviceProperties& device, VkDriverId driver);

}  // namespace kiln::layer
