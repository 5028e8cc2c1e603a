// What dynamic rendering and render passes have in common.
#pragma once

#include "vulkan/driver/commands/command_buffer.h"

namespace kiln::vk {

/// A part of an attachment. A view mask that is not 0 replaces the rectangle's layers.
struct Region {
  VkClearRect rect;
  uint32_t view_mask;
};

/// The layers at which a draw starts: one for each view, or else layer 0.
std::vector<uint32_t> views_of(uint32_t view_mask);

/// Of the `aspects`, clears those that the view's format has. The view may be null.
void clear_view(const ImageView* view, VkImageAspectFlags aspects, const Region& where, const VkClearValue& value);

/// Resolves the attachments that ask for it.
void end_rendering(Execution& execution);

}  // namespace kiln::vk
