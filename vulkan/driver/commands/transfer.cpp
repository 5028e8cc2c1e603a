// The transfer commands. A function takes a region of either the original command or its second version.
#include "vulkan/driver/commands/command_buffer.h"
#include "vulkan/driver/commands/texel_ops.h"

namespace kiln::vk {
namespace {

/// Records `operation(region)` for a copy of each region.
void record_regions(VkCommandBuffer buffer, const auto* regions, uint32_t count, auto operation) {
  for (const auto& region : std::span(regions, count)) buffer->record([=](Execution&) { operation(region); });
}

uint32_t layer_count(const Image& image, const VkImageSubresourceLayers& part) {
  return part.layerCount == VK_REMAINING_ARRAY_LAYERS ? image.layers - part.baseArrayLayer : part.layerCount;
}

/// Layers and slices are both counted by z, and one of the two counts is 1.
Texels region_texels(VkImage image, const VkImageSubresourceLayers& part, VkImageAspectFlags aspect, VkOffset3D offset,
                     VkExtent3D extent) {
  extent.depth = std::max(extent.depth, layer_count(*image, part));
  return in_blocks(crop(image->texels(aspect, part.mipLevel, part.baseArrayLayer), offset, extent));
}

/// Calls `operation(from, to)` for each aspect of a VkImageCopy or VkImageResolve.
void between_images(VkImage from, VkImage to, const auto& region, auto operation) {
  for (const VkImageAspectFlags aspect : kAspects) {
    if (!(region.srcSubresource.aspectMask & aspect)) continue;
    const Texels source = region_texels(from, region.srcSubresource, aspect, region.srcOffset, region.extent);
    Texels target = region_texels(to, region.dstSubresource, aspect, region.dstOffset, {});
    target.extent = source.extent;
    operation(source, target);
  }
}

/// The image's side of a VkBufferImageCopy, and the buffer's.
std::pair<Texels, Texels> both_sides(VkImage image, VkBuffer buffer, const auto& region) {
  const Texels in_image = region_texels(image, region.imageSubresource, region.imageSubresource.aspectMask,
                                        region.imageOffset, region.imageExtent);
  Texels in_buffer = in_image;
  in_buffer.place = buffer->place + region.bufferOffset;
  const sim::ImageLayout& layout = image->planes[0].layout;
  in_buffer.row_pitch = std::max(layout.blocks(region.bufferRowLength), in_image.extent.width) * in_image.texel_bytes;
  in_buffer.z_pitch =
      uint64_t{in_buffer.row_pitch} * std::max(layout.blocks(region.bufferImageHeight), in_image.extent.height);
  return {in_image, in_buffer};
}

constexpr auto kCopyBuffer = [](VkCommandBuffer buffer, VkBuffer from, VkBuffer to, uint32_t count,
                                const auto* regions) {
  record_regions(buffer, regions, count, [=](const auto& region) {
    std::memmove(to->place.host + region.dstOffset, from->place.host + region.srcOffset, region.size);
  });
};

constexpr auto kCopyImage = [](VkCommandBuffer buffer, VkImage from, VkImageLayout, VkImage to, VkImageLayout,
                               uint32_t count, const auto* regions) {
  record_regions(buffer, regions, count, [=](const auto& region) { between_images(from, to, region, copy_texels); });
};

constexpr auto kResolve = [](VkCommandBuffer buffer, VkImage from, VkImageLayout, VkImage to, VkImageLayout,
                             uint32_t count, const auto* regions) {
  record_regions(buffer, regions, count, [=](const auto& region) {
    between_images(from, to, region,
                   [](const Texels& source, const Texels& target) { resolve_texels(source, target, true); });
  });
};

constexpr auto kUpload = [](VkCommandBuffer buffer, VkBuffer from, VkImage to, VkImageLayout, uint32_t count,
                            const auto* regions) {
  record_regions(buffer, regions, count, [=](const auto& region) {
    const auto [in_image, in_buffer] = both_sides(to, from, region);
    copy_texels(in_buffer, in_image);
  });
};

constexpr auto kDownload = [](VkCommandBuffer buffer, VkImage from, VkImageLayout, VkBuffer to, uint32_t count,
                              const auto* regions) {
  record_regions(buffer, regions, count, [=](const auto& region) {
    const auto [in_image, in_buffer] = both_sides(from, to, region);
    copy_texels(in_image, in_buffer);
  });
};

constexpr auto kBlit = [](VkCommandBuffer buffer, VkImage from, VkImageLayout, VkImage to, VkImageLayout,
                          uint32_t count, const auto* regions, VkFilter filter) {
  record_regions(buffer, regions, count, [=](const auto& region) {
    const VkImageSubresourceLayers &source = region.srcSubresource, &target = region.dstSubresource;
    for (const VkImageAspectFlags aspect : kAspects)
      for (uint32_t layer = 0; (source.aspectMask & aspect) && layer < layer_count(*from, source); ++layer)
        blit_texels(from->texels(aspect, source.mipLevel, source.baseArrayLayer + layer),
                    std::to_array(region.srcOffsets),
                    to->texels(aspect, target.mipLevel, target.baseArrayLayer + layer),
                    std::to_array(region.dstOffsets), filter);
  });
};

void copy_buffer2(VkCommandBuffer buffer, const VkCopyBufferInfo2* info) {
  kCopyBuffer(buffer, info->srcBuffer, info->dstBuffer, info->regionCount, info->pRegions);
}

template <const auto& command>
constexpr auto kBetweenImages2 = [](VkCommandBuffer buffer, const auto* info) {
  command(buffer, info->srcImage, {}, info->dstImage, {}, info->regionCount, info->pRegions);
};

void upload2(VkCommandBuffer buffer, const VkCopyBufferToImageInfo2* info) {
  kUpload(buffer, info->srcBuffer, info->dstImage, {}, info->regionCount, info->pRegions);
}
void download2(VkCommandBuffer buffer, const VkCopyImageToBufferInfo2* info) {
  kDownload(buffer, info->srcImage, {}, info->dstBuffer, info->regionCount, info->pRegions);
}
void blit2(VkCommandBuffer buffer, const VkBlitImageInfo2* info) {
  kBlit(buffer, info->srcImage, {}, info->dstImage, {}, info->regionCount, info->pRegions, info->filter);
}

void fill_buffer(Execution&, VkBuffer to, VkDeviceSize offset, VkDeviceSize size, uint32_t word) {
  for (uint64_t i = 0; i < to->range(offset, size) / 4; ++i) std::memcpy(to->place.host + offset + 4 * i, &word, 4);
}

void update_buffer(VkCommandBuffer buffer, VkBuffer to, VkDeviceSize offset, VkDeviceSize size, const void* data) {
  buffer->record([=, bytes = to_vector(static_cast<const uint8_t*>(data), size)](Execution&) {
    std::ranges::copy(bytes, to->place.host + offset);
  });
}

void clear_range(const Image& image, const VkImageSubresourceRange& range, const VkClearValue& value) {
  for (const VkImageAspectFlags aspect : kAspects) {
    for (uint32_t level = 0; (range.aspectMask & aspect) && level < range.levelCount; ++level) {
      Texels texels = image.texels(aspect, range.baseMipLevel + level, range.baseArrayLayer);
      if (image.type != VK_IMAGE_TYPE_3D) texels.extent.depth = range.layerCount;
      clear_texels(texels, aspect, value);
    }
  }
}

constexpr auto kClearImage = [](VkCommandBuffer buffer, VkImage image, VkImageLayout, const auto* member,
                                uint32_t count, const VkImageSubresourceRange* ranges) {
  VkClearValue value = {};
  std::memcpy(&value, member, sizeof *member);
  record_regions(buffer, ranges, count,
                 [=](const VkImageSubresourceRange& range) { clear_range(*image, image->resolve(range), value); });
};

}  // namespace

CommandTable transfer_commands() {
  return {
      KILN_COMMAND(vkCmdCopyBuffer, kCopyBuffer),
      KILN_COMMAND(vkCmdCopyBuffer2, copy_buffer2),
      KILN_COMMAND(vkCmdCopyImage, kCopyImage),
      KILN_COMMAND(vkCmdCopyImage2, kBetweenImages2<kCopyImage>),
      KILN_COMMAND(vkCmdResolveImage, kResolve),
      KILN_COMMAND(vkCmdResolveImage2, kBetweenImages2<kResolve>),
      KILN_COMMAND(vkCmdCopyBufferToImage, kUpload),
      KILN_COMMAND(vkCmdCopyBufferToImage2, upload2),
      KILN_COMMAND(vkCmdCopyImageToBuffer, kDownload),
      KILN_COMMAND(vkCmdCopyImageToBuffer2, download2),
      KILN_COMMAND(vkCmdBlitImage, kBlit),
      KILN_COMMAND(vkCmdBlitImage2, blit2),
      KILN_COMMAND(vkCmdFillBuffer, kRecord<fill_buffer>),
      KILN_COMMAND(vkCmdUpdateBuffer, update_buffer),
      KILN_COMMAND(vkCmdClearColorImage, kClearImage),
      KILN_COMMAND(vkCmdClearDepthStencilImage, kClearImage),
  };
}

}  // namespace kiln::vk
