// KILN_LAYER_LOG: a line of JSON for each pipeline.
#pragma once

#include <vulkan/vulkan_core.h>

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "api/kiln.h"

namespace kiln::layer {

struct StageFigures {
  VkShaderStageFlags stage = 0;
  std::vector<std::pair<const char*, uint64_t>> figures;
};

struct LogEntry {
  uint64_t hash = 0;
  VkShaderStageFlags stages = 0;
  bool has_kilns_code = false;
  std::string reason;
  std::string detail;
  std::chrono::nanoseconds time{};
  std::vector<StageFigures> kiln;
  std::vector<StageFigures> radv;
};

struct DeviceNames {
  std::string device;
  std::string driver;
};

std::vector<StageFigures> kiln_statistics(const KilnPipelineProperties& pipeline);

/// Throws std::system_error.
void append_to_log(const std::string& path, const DeviceNames& names, const LogEntry& entry);

}  // namespace kiln::layer
