// Dynamic rendering, and the clearing and resolving of attachments. Draws write straight to memory, so nothing is
// ever loaded or stored.
#include "vulkan/driver/commands/rendering.h"

#include <bit>

#include "vulkan/driver/commands/texel_ops.h"

namespace kiln::vk {
namespace {

Texels view_texels(const ImageView& view, VkImageAspectFlags aspect, const VkClearRect& where) {
  const auto& [offset, extent] = where.rect;
  return crop(view.texels(aspect), {offset.x, offset.y, static_cast<int32_t>(where.baseArrayLayer)},
              {extent.width, extent.height, where.layerCount});
}

std::vector<VkClearRect> layer_runs(const Region& region) {
  if (region.view_mask == 0) return {region.rect};
  std::vector<VkClearRect> runs;
  for (const uint32_t view : views_of(region.view_mask)) runs.push_back({region.rect.rect, view, 1});
  return runs;
}

void resolve(const Rendering& rendering, const Attachment& attachment, VkImageAspectFlags aspect) {
  if (!attachment.view || !attachment.resolve || !texel_format(attachment.resolve->format, aspect)) return;
  for (const VkClearRect& all : layer_runs({{rendering.area, 0, rendering.layers}, rendering.view_mask}))
    resolve_texels(view_texels(*attachment.view, aspect, all), view_texels(*attachment.resolve, aspect, all),
                   aspect == VK_IMAGE_ASPECT_COLOR_BIT);
}

/// Records the attachment's clear, if it has one.
Attachment begin_attachment(VkCommandBuffer buffer, const VkRenderingInfo& info,
                            const VkRenderingAttachmentInfo* attachment, VkImageAspectFlags aspect) {
  if (!attachment) return {};
  if (attachment->loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR && !(info.flags & VK_RENDERING_RESUMING_BIT))
    buffer->record([aspect, from = *attachment, all = Region{{info.renderArea, 0, info.layerCount}, info.viewMask}](
                       Execution&) { clear_view(from.imageView, aspect, all, from.clearValue); });
  const bool resolves = attachment->resolveMode != VK_RESOLVE_MODE_NONE && !(info.flags & VK_RENDERING_SUSPENDING_BIT);
  return {attachment->imageView, resolves ? attachment->resolveImageView : nullptr};
}

void begin_rendering(VkCommandBuffer buffer, const VkRenderingInfo* info) {
  Rendering rendering = {info->renderArea, info->layerCount, info->viewMask};
  for (const auto& color : std::span(info->pColorAttachments, info->colorAttachmentCount))
    rendering.colors.push_back(begin_attachment(buffer, *info, &color, VK_IMAGE_ASPECT_COLOR_BIT));
  rendering.depth = begin_attachment(buffer, *info, info->pDepthAttachment, VK_IMAGE_ASPECT_DEPTH_BIT);
  rendering.stencil = begin_attachment(buffer, *info, info->pStencilAttachment, VK_IMAGE_ASPECT_STENCIL_BIT);
  buffer->record([=](Execution& execution) { execution.rendering = rendering; });
}

void clear_attachment(Execution& execution, const VkClearAttachment& clear, const VkClearRect& rect) {
  const Rendering& rendering = execution.rendering;
  const Region where = {rect, rendering.view_mask};
  if ((clear.aspectMask & VK_IMAGE_ASPECT_COLOR_BIT) && clear.colorAttachment < rendering.colors.size())
    clear_view(rendering.colors[clear.colorAttachment].view, clear.aspectMask, where, clear.clearValue);
  clear_view(rendering.depth.view, clear.aspectMask & VK_IMAGE_ASPECT_DEPTH_BIT, where, clear.clearValue);
  clear_view(rendering.stencil.view, clear.aspectMask & VK_IMAGE_ASPECT_STENCIL_BIT, where, clear.clearValue);
}

void clear_attachments(VkCommandBuffer buffer, uint32_t count, const VkClearAttachment* clears, uint32_t rect_count,
                       const VkClearRect* rects) {
  for (const VkClearAttachment& clear : std::span(clears, count))
    for (const VkClearRect& where : std::span(rects, rect_count)) kRecord<clear_attachment>(buffer, clear, where);
}

}  // namespace

std::vector<uint32_t> views_of(uint32_t view_mask) {
  std::vector<uint32_t> views;
  for (uint32_t rest = std::max(view_mask, 1u); rest != 0; rest &= rest - 1) views.push_back(std::countr_zero(rest));
  return views;
}

void clear_view(const ImageView* view, VkImageAspectFlags aspects, const Region& where, const VkClearValue& value) {
  for (const VkImageAspectFlags aspect : kAspects)
    if (view && (aspects & aspect) && texel_format(view->format, aspect))
      for (const VkClearRect& run : layer_runs(where)) clear_texels(view_texels(*view, aspect, run), aspect, value);
}

void end_rendering(Execution& execution) {
  const Rendering& rendering = execution.rendering;
  for (const Attachment& color : rendering.colors) resolve(rendering, color, VK_IMAGE_ASPECT_COLOR_BIT);
  resolve(rendering, rendering.depth, VK_IMAGE_ASPECT_DEPTH_BIT);
  resolve(rendering, rendering.stencil, VK_IMAGE_ASPECT_STENCIL_BIT);
  execution.rendering = {};
}

CommandTable rendering_commands() {
  return {
      KILN_COMMAND(vkCmdBeginRendering, begin_rendering),
      KILN_COMMAND(vkCmdEndRendering, kRecord<end_rendering>),
      KILN_COMMAND(vkCmdClearAttachments, clear_attachments),
  };
}

}  // namespace kiln::vk
