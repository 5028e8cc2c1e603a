// What RADV reports about its own code.
#pragma once

#include <vector>

#include "vulkan/layer/next_device.h"
#include "vulkan/layer/output/log.h"

namespace kiln::layer {

/// The count of instructions is there only if the pipeline was created to capture statistics.
std::vector<StageFigures> radv_statistics(const NextDevice& next, VkPipeline pipeline);

}  // namespace kiln::layer
