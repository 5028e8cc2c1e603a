// The extensions that the driver offers, and their features.
#pragma once

#include "vulkan/driver/dispatch.h"

namespace kiln::vk {

/// Throws Failure if `info` asks for an extension, or a feature of one, that is not offered.
void check_extensions(const VkInstanceCreateInfo& info);
void check_extensions(const VkDeviceCreateInfo& info);

/// Fills in those structs of a chain that hold the features of an extension.
void fill_extension_features(void* chain);

}  // namespace kiln::vk
