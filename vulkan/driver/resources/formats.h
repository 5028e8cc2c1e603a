// What the chip makes of each VkFormat.
#pragma once

#include <vulkan/vulkan_core.h>

#include "sim/format/format.h"

namespace kiln::vk {

/// How the texels of one aspect are stored.
struct TexelFormat {
  sim::DataFormat data = sim::DataFormat::Invalid;
  sim::Swizzle swizzle = {};

  explicit operator bool() const { return data != sim::DataFormat::Invalid; }
  const sim::FormatInfo& info() const { return *sim::find_format(data); }
};

/// False if the format lacks the aspect, or no image can have it.
TexelFormat texel_format(VkFormat format, VkImageAspectFlags aspect);

/// What the simulated chip can do with a format. Only linear tiling has images of 12-byte texels, as under RADV.
VkFormatProperties format_properties(VkFormat format);

/// The bytes of a vertex attribute.
uint32_t attribute_bytes(VkFormat format);

}  // namespace kiln::vk
