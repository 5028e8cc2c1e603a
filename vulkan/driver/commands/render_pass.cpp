// Turns each subpass into a Rendering while it is recorded. Input attachments are plain image descriptors.
#include "vulkan/driver/commands/render_pass.h"

#include "vulkan/driver/commands/rendering.h"

namespace kiln::vk {

struct Framebuffer {
  Framebuffer(Device&, const VkFramebufferCreateInfo& info) : layers(info.layers) {
    if (!(info.flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT))
      views.assign(info.pAttachments, info.pAttachments + info.attachmentCount);
  }
  std::vector<const ImageView*> views;
  uint32_t layers;
};

}  // namespace kiln::vk

KILN_HANDLE(Framebuffer);

namespace kiln::vk {
namespace {

const VkSubpassDescriptionDepthStencilResolve* depth_stencil_resolve(const VkSubpassDescription&) { return nullptr; }
const VkSubpassDescriptionDepthStencilResolve* depth_stencil_resolve(const VkSubpassDescription2& subpass) {
  return find_in_chain<VkSubpassDescriptionDepthStencilResolve>(
      subpass.pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
}

uint32_t view_mask(const VkRenderPassCreateInfo2& info, uint32_t subpass) { return info.pSubpasses[subpass].viewMask; }
uint32_t view_mask(const VkRenderPassCreateInfo& info, uint32_t subpass) {
  const auto* views =
      find_in_chain<VkRenderPassMultiviewCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  return views && subpass < views->subpassCount ? views->pViewMasks[subpass] : 0;
}

void read_subpass(RenderPass& pass, const auto& from, uint32_t views) {
  const auto number = static_cast<uint32_t>(pass.subpasses.size());
  const auto use = [&](const auto* reference) {
    if (!reference || reference->attachment == VK_ATTACHMENT_UNUSED) return VK_ATTACHMENT_UNUSED;
    uint32_t& first = pass.attachments[reference->attachment].first_subpass;
    first = std::min(first, number);
    pass.attachments[reference->attachment].view_mask |= views;
    return reference->attachment;
  };
  RenderPass::Subpass& subpass = pass.subpasses.emplace_back();
  subpass.view_mask = views;
  for (const auto& input : std::span(from.pInputAttachments, from.inputAttachmentCount)) use(&input);
  for (uint32_t i = 0; i < from.colorAttachmentCount; ++i) {
    subpass.colors.push_back(use(&from.pColorAttachments[i]));
    subpass.color_resolves.push_back(use(from.pResolveAttachments ? &from.pResolveAttachments[i] : nullptr));
  }
  subpass.depth_stencil = use(from.pDepthStencilAttachment);
  if (const auto* resolve = depth_stencil_resolve(from)) {
    if (resolve->depthResolveMode) subpass.depth_resolve = use(resolve->pDepthStencilResolveAttachment);
    if (resolve->stencilResolveMode) subpass.stencil_resolve = use(resolve->pDepthStencilResolveAttachment);
  }
}

void read_pass(RenderPass& pass, const auto& info) {
  for (const auto& attachment : std::span(info.pAttachments, info.attachmentCount)) {
    VkImageAspectFlags cleared = 0;
    if (attachment.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR)
      cleared |= VK_IMAGE_ASPECT_COLOR_BIT | VK_IMAGE_ASPECT_DEPTH_BIT;
    if (attachment.stencilLoadOp == VK_ATTACHMENT_LOAD_OP_CLEAR) cleared |= VK_IMAGE_ASPECT_STENCIL_BIT;
    pass.attachments.push_back({attachment.format, cleared});
  }
  for (uint32_t i = 0; i < info.subpassCount; ++i) read_subpass(pass, info.pSubpasses[i], view_mask(info, i));
}

Rendering subpass_rendering(const PassInstance& instance) {
  const RenderPass::Subpass& subpass = instance.pass->subpasses[instance.subpass];
  const auto attachment = [&](uint32_t index, uint32_t resolve, VkImageAspectFlags aspect) {
    if (!texel_format(instance.pass->format(index), aspect)) return Attachment{};
    return Attachment{instance.views[index], resolve == VK_ATTACHMENT_UNUSED ? nullptr : instance.views[resolve]};
  };
  Rendering rendering = {instance.area, instance.layers, subpass.view_mask};
  for (size_t i = 0; i < subpass.colors.size(); ++i)
    rendering.colors.push_back(attachment(subpass.colors[i], subpass.color_resolves[i], VK_IMAGE_ASPECT_COLOR_BIT));
  rendering.depth = attachment(subpass.depth_stencil, subpass.depth_resolve, VK_IMAGE_ASPECT_DEPTH_BIT);
  rendering.stencil = attachment(subpass.depth_stencil, subpass.stencil_resolve, VK_IMAGE_ASPECT_STENCIL_BIT);
  return rendering;
}

void begin_subpass(CommandBuffer& buffer) {
  const PassInstance& instance = buffer.pass_instance;
  for (size_t i = 0; i < instance.clear_values.size() && i < instance.views.size(); ++i) {
    const RenderPass::Description& attachment = instance.pass->attachments[i];
    if (attachment.first_subpass != instance.subpass) continue;
    buffer.record([view = instance.views[i], aspects = attachment.cleared_aspects, value = instance.clear_values[i],
                   all = Region{{instance.area, 0, instance.layers}, attachment.view_mask}](Execution&) {
      clear_view(view, aspects, all, value);
    });
  }
  buffer.record([rendering = subpass_rendering(instance)](Execution& execution) { execution.rendering = rendering; });
}

constexpr auto kBegin = [](VkCommandBuffer buffer, const VkRenderPassBeginInfo* info, auto) {
  PassInstance& instance = buffer->pass_instance;
  instance = {info->renderPass, info->framebuffer->views, to_vector(info->pClearValues, info->clearValueCount),
              info->renderArea, info->framebuffer->layers};
  const auto* given =
      find_in_chain<VkRenderPassAttachmentBeginInfo>(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
  if (given && instance.views.empty())
    instance.views.assign(given->pAttachments, given->pAttachments + given->attachmentCount);
  begin_subpass(*buffer);
};

constexpr auto kEnd = [](VkCommandBuffer buffer, auto...) { buffer->record(end_rendering); };

constexpr auto kNext = [](VkCommandBuffer buffer, auto...) {
  kEnd(buffer);
  ++buffer->pass_instance.subpass;
  begin_subpass(*buffer);
};

void get_granularity(VkDevice, const void*, VkExtent2D* out) { *out = {1, 1}; }

}  // namespace

RenderPass::RenderPass(Device&, const VkRenderPassCreateInfo& info) { read_pass(*this, info); }
RenderPass::RenderPass(Device&, const VkRenderPassCreateInfo2& info) { read_pass(*this, info); }

CommandTable render_pass_commands() {
  return {
      KILN_COMMAND(vkCreateRenderPass, kCreate),
      KILN_COMMAND(vkCreateRenderPass2, kCreate),
      KILN_COMMAND(vkDestroyRenderPass, kDestroy),
      KILN_COMMAND(vkGetRenderAreaGranularity, get_granularity),
      KILN_COMMAND(vkCreateFramebuffer, kCreate),
      KILN_COMMAND(vkDestroyFramebuffer, kDestroy),
      KILN_COMMAND(vkCmdBeginRenderPass, kBegin),
      KILN_COMMAND(vkCmdBeginRenderPass2, kBegin),
      KILN_COMMAND(vkCmdNextSubpass, kNext),
      KILN_COMMAND(vkCmdNextSubpass2, kNext),
      KILN_COMMAND(vkCmdEndRenderPass, kEnd),
      KILN_COMMAND(vkCmdEndRenderPass2, kEnd),
      KILN_COMMAND(vkGetRenderingAreaGranularityKHR, get_granularity),
  };
}

}  // namespace kiln::vk
