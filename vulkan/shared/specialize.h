// A manifest gives a specialization constant one value for all stages, and Vulkan one for each. With the values written
// into the module, a captured shader needs none.
#pragma once

#include <vulkan/vulkan_core.h>

#include <span>

namespace kiln::vk {

/// Makes the values the defaults of the module's constants. Gives null, or why that cannot be done.
const char* specialize(std::span<uint32_t> module, const VkSpecializationInfo& values);

}  // namespace kiln::vk
