// A graphics pipeline's attachments, for dynamic rendering.
#include "cts/run/targets.h"

#include <algorithm>

#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

constexpr uint32_t kMostColorAttachments = 8;

bool is_integer(const Layout& layout) {
  return layout.channels[0].numeric == Numeric::Uint || layout.channels[0].numeric == Numeric::Sint;
}

VkClearColorValue clear_color(const Layout& layout, const std::array<float, 4>& color) {
  VkClearColorValue value{{color[0], color[1], color[2], color[3]}};
  if (is_integer(layout)) {
    for (size_t i = 0; i < color.size(); ++i) value.uint32[i] = static_cast<uint32_t>(Number::of(color[i]).integer);
  }
  return value;
}

}  // namespace

Targets::Targets(Resources& resources, const Script& script, const Pipeline& pipeline)
    : resources_(resources), script_(script), pipeline_(pipeline), size_(pipeline.size) {
  auto resolve = pipeline.resolves.begin();
  for (const auto& [location, color] : pipeline.colors) {
    if (location >= kMostColorAttachments) unsupported("colour attachment " + std::to_string(location));
    const Buffer& source = script.buffers[color.buffer];
    colors_.resize(location, {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO});
    color_formats_.resize(location);
    VkRenderingAttachmentInfo& info = colors_.emplace_back(attach(color));
    color_formats_.push_back(source.layout.format);
    samples_ = source.samples;
    if (source.samples > 1 && resolve != pipeline.resolves.end()) {
      info.resolveMode = is_integer(source.layout) ? VK_RESOLVE_MODE_SAMPLE_ZERO_BIT : VK_RESOLVE_MODE_AVERAGE_BIT;
      info.resolveImageView = attach({*resolve++}).imageView;
      info.resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
    }
  }
  if (pipeline.depth_stencil) {
    const Layout& layout = script.buffers[*pipeline.depth_stencil].layout;
    depth_stencil_ = attach({*pipeline.depth_stencil});
    if (layout.aspects & VK_IMAGE_ASPECT_DEPTH_BIT) depth_format_ = layout.format;
    if (layout.aspects & VK_IMAGE_ASPECT_STENCIL_BIT) stencil_format_ = layout.format;
  }
}

VkRenderingAttachmentInfo Targets::attach(Attachment attachment) {
  // A later pipeline may have given the image a smaller size.
  const VkExtent3D extent = script_.buffers[attachment.buffer].extent;
  size_ = {std::min(size_.width, extent.width >> attachment.mip_level),
           std::min(size_.height, extent.height >> attachment.mip_level)};
  attached_.push_back(attachment);
  return {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
          .imageView = resources_.attachment_view(attachment.buffer, attachment.mip_level),
          .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
}

void Targets::prepare() {
  for (const Attachment& attachment : attached_) resources_.use_as_image(attachment.buffer, true, attachment.mip_level);
}

void Targets::begin(VkCommandBuffer commands, const Clear* clear) const {
  std::vector<VkRenderingAttachmentInfo> colors = colors_;
  VkRenderingAttachmentInfo depth_stencil = depth_stencil_;
  if (clear) {
    for (const auto& [location, color] : pipeline_.colors) {
      colors[location].loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR;
      colors[location].clearValue.color = clear_color(script_.buffers[color.buffer].layout, clear->color);
    }
    depth_stencil.loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR;
    depth_stencil.clearValue.depthStencil = clear->depth_stencil;
  }
  const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                             .renderArea = {{0, 0}, size_},
                             .layerCount = 1,
                             .colorAttachmentCount = static_cast<uint32_t>(colors.size()),
                             .pColorAttachments = colors.data(),
                             .pDepthAttachment = depth_format_ ? &depth_stencil : nullptr,
                             .pStencilAttachment = stencil_format_ ? &depth_stencil : nullptr};
  vkCmdBeginRendering(commands, &info);
}

VkPipelineRenderingCreateInfo Targets::formats() const {
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
          .colorAttachmentCount = static_cast<uint32_t>(color_formats_.size()),
          .pColorAttachmentFormats = color_formats_.data(),
          .depthAttachmentFormat = depth_format_,
          .stencilAttachmentFormat = stencil_format_};
}

}  // namespace kiln::cts
