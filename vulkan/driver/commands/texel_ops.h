// Copies, clears, blits and resolves. The host does these itself: they need no shader, so they would test none.
#pragma once

#include "vulkan/driver/resources/image.h"

namespace kiln::vk {

/// `texels` from `offset` on, cut to `extent`.
Texels crop(Texels texels, VkOffset3D offset, VkExtent3D extent);

/// With a texel for each compressed block, as copies see an image.
Texels in_blocks(Texels texels);

/// These act on the whole of `to`.
void copy_texels(const Texels& from, const Texels& to);
void clear_texels(const Texels& to, VkImageAspectFlags aspect, const VkClearValue& value);
/// Takes sample 0 of integers, and wherever `average` is false.
void resolve_texels(const Texels& from, const Texels& to, bool average);

/// Two opposite corners, in either order.
using Corners = std::array<VkOffset3D, 2>;

void blit_texels(const Texels& from, const Corners& from_box, const Texels& to, const Corners& to_box, VkFilter filter);

}  // namespace kiln::vk
