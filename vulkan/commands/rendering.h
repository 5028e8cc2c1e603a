// What dynamic rendering and render passes have in common.
#pragma once

#include "vulkan/commands/command_buffer.h"

namespace kiln::vk {

/// Of the `aspects`, clears those that the view's format has. The view may be null.
void clear_view(const ImageView* view, VkImageAspectFlags aspects, const VkClearRect& where, const VkClearValue& value);

/// Resolves the attachments that ask for it.
void end_rendering(Execution& execution);

}  // namespace kiln::vk
