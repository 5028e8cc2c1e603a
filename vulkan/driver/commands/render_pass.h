// Render passes. An attachment is named by its index, which may be VK_ATTACHMENT_UNUSED.
#pragma once

#include "vulkan/driver/device/device.h"

namespace kiln::vk {

struct RenderPass {
  struct Description {
    VkFormat format;
    VkImageAspectFlags cleared_aspects;
    uint32_t first_subpass = VK_SUBPASS_EXTERNAL;
    uint32_t view_mask = 0;  // Of all subpasses that use it.
  };

  struct Subpass {
    uint32_t view_mask = 0;
    std::vector<uint32_t> colors;
    std::vector<uint32_t> color_resolves;  // As many as there are colours.
    uint32_t depth_stencil = VK_ATTACHMENT_UNUSED;
    uint32_t depth_resolve = VK_ATTACHMENT_UNUSED;
    uint32_t stencil_resolve = VK_ATTACHMENT_UNUSED;
  };

  RenderPass(Device&, const VkRenderPassCreateInfo& info);
  RenderPass(Device&, const VkRenderPassCreateInfo2& info);
  VkFormat format(uint32_t index) const {
    return index < attachments.size() ? attachments[index].format : VK_FORMAT_UNDEFINED;
  }

  std::vector<Description> attachments;
  std::vector<Subpass> subpasses;
};

}  // namespace kiln::vk

KILN_HANDLE(RenderPass);
