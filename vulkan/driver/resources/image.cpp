// Lays images out.
#include "vulkan/driver/resources/image.h"

#include <cstring>

namespace kiln::vk {
namespace {

/// As RADV decides, which also puts the samples back in order before a shader may store to them.
bool needs_fmask(const sim::Hardware& hardware, const VkImageCreateInfo& info) {
  const bool is_vega = !hardware.has(sim::Trait::ImageDimensions);
  if (!hardware.has(sim::Trait::Fmask) || info.samples == 1 || (is_vega && info.arrayLayers > 1)) return false;
  return (info.usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) && !(info.usage & VK_IMAGE_USAGE_STORAGE_BIT);
}

/// Each sample lies in the next one's place, so that code which ignores the FMASK never reads the right one.
void add_fmask(Gpu& gpu, Image& image) {
  const uint32_t samples = image.planes[0].layout.samples;
  image.sample_map = {0};
  for (uint32_t sample = 0; sample < samples; ++sample)
    image.sample_map.nibbles |= (sample + 1) % samples << 4 * sample;
  const uint64_t bytes = image.fmask_layout().layer_pitch() * image.layers;
  image.fmask = std::make_unique<GpuBuffer>(gpu, bytes, sim::Window::General);
  for (uint64_t offset = 0; offset < bytes; offset += sizeof image.sample_map)
    std::memcpy(image.fmask->place().host + offset, &image.sample_map, sizeof image.sample_map);
}

void get_image_requirements2(VkDevice, const VkImageMemoryRequirementsInfo2* info, VkMemoryRequirements2* out) {
  set_requirements(*out, info->image->size);
}

void predict_image_requirements(VkDevice device, const VkDeviceImageMemoryRequirements* info,
                                VkMemoryRequirements2* out) {
  set_requirements(*out, Image(*device, *info->pCreateInfo).size);
}

void list_sparse_requirements(VkDevice, const void*, uint32_t* count, void*) { *count = 0; }

VkSubresourceLayout subresource_layout(const Image& image, const VkImageSubresource& part) {
  const Image::Plane& plane = image.plane(part.aspectMask);
  const sim::LevelLayout level = plane.layout.level(part.mipLevel);
  const uint64_t layer_pitch = plane.layout.layer_pitch();
  return {plane.offset + part.arrayLayer * layer_pitch + level.offset, level.end() - level.offset, level.row_pitch,
          layer_pitch, level.slice_pitch};
}

void get_layout(VkDevice, VkImage image, const VkImageSubresource* part, VkSubresourceLayout* out) {
  *out = subresource_layout(*image, *part);
}

void get_layout2(VkDevice, VkImage image, const VkImageSubresource2EXT* part, VkSubresourceLayout2EXT* out) {
  out->subresourceLayout = subresource_layout(*image, part->imageSubresource);
}

void predict_layout(VkDevice device, const VkDeviceImageSubresourceInfoKHR* info, VkSubresourceLayout2EXT* out) {
  out->subresourceLayout = subresource_layout(Image(*device, *info->pCreateInfo), info->pSubresource->imageSubresource);
}

}  // namespace

Image::Image(Device& device, const VkImageCreateInfo& info)
    : type(info.imageType), format(info.format), layers(info.arrayLayers) {
  for (const VkImageAspectFlags aspect : kAspects) {
    const TexelFormat texel = texel_format(format, aspect);
    if (!texel) continue;
    const sim::ImageLayout layout = {texel.info().bytes,        info.extent.width, info.extent.height,
                                     info.extent.depth,         info.mipLevels,    static_cast<uint32_t>(info.samples),
                                     texel.info().block_shift()};
    planes[aspect == VK_IMAGE_ASPECT_STENCIL_BIT] = {layout, size};
    size += layout.layer_pitch() * layers;
  }
  if (size == 0) throw Failure(VK_ERROR_FORMAT_NOT_SUPPORTED);
  if (!texel_format(format, VK_IMAGE_ASPECT_COLOR_BIT) && !texel_format(format, VK_IMAGE_ASPECT_DEPTH_BIT))
    planes[0] = planes[1];
  if (needs_fmask(device.gpu.hardware(), info)) add_fmask(device.gpu, *this);
}

Texels Image::texels(VkImageAspectFlags aspect, uint32_t level_index, uint32_t first_layer) const {
  const auto& [layout, offset] = plane(aspect);
  const sim::LevelLayout level = layout.level(level_index);
  const bool volume = type == VK_IMAGE_TYPE_3D;
  const uint64_t z_pitch = volume ? level.slice_pitch : layout.layer_pitch();
  return {.place = place + (offset + level.offset + first_layer * z_pitch),
          .format = texel_format(format, aspect),
          .extent = {level.width, level.height, (volume ? level.depth : layers) - first_layer},
          .samples = layout.samples,
          .texel_bytes = layout.texel_bytes,
          .row_pitch = level.row_pitch,
          .z_pitch = z_pitch,
          .sample_map = sample_map,
          .block_shift = layout.block_shift};
}

sim::ImageLayout Image::fmask_layout() const {
  return {sizeof(sim::SampleMap), planes[0].layout.width, planes[0].layout.height};
}

VkImageSubresourceRange Image::resolve(VkImageSubresourceRange range) const {
  if (range.levelCount == VK_REMAINING_MIP_LEVELS) range.levelCount = planes[0].layout.levels - range.baseMipLevel;
  if (range.layerCount == VK_REMAINING_ARRAY_LAYERS) range.layerCount = layers - range.baseArrayLayer;
  return range;
}

CommandTable image_commands() {
  return {
      KILN_COMMAND(vkCreateImage, kCreate),
      KILN_COMMAND(vkDestroyImage, kDestroy),
      KILN_COMMAND(vkGetImageMemoryRequirements, kGetRequirements),
      KILN_COMMAND(vkGetImageMemoryRequirements2, get_image_requirements2),
      KILN_COMMAND(vkGetDeviceImageMemoryRequirements, predict_image_requirements),
      KILN_COMMAND(vkGetImageSparseMemoryRequirements, list_sparse_requirements),
      KILN_COMMAND(vkGetImageSparseMemoryRequirements2, list_sparse_requirements),
      KILN_COMMAND(vkGetDeviceImageSparseMemoryRequirements, list_sparse_requirements),
      KILN_COMMAND(vkBindImageMemory, kBindMemory),
      KILN_COMMAND(vkBindImageMemory2, kBindMemory2<&VkBindImageMemoryInfo::image>),
      KILN_COMMAND(vkGetImageSubresourceLayout, get_layout),
      KILN_COMMAND(vkGetImageSubresourceLayout2KHR, get_layout2),
      KILN_COMMAND(vkGetDeviceImageSubresourceLayoutKHR, predict_layout),
      KILN_COMMAND(vkCreateImageView, kCreate),
      KILN_COMMAND(vkDestroyImageView, kDestroy),
  };
}

}  // namespace kiln::vk
