#pragma once

#include <cstdint>
#include <string_view>

namespace kiln::vk {

/// Whether a device's command of this name came with a later version of Vulkan.
bool is_newer_than(uint32_t version, std::string_view command);

}  // namespace kiln::vk
