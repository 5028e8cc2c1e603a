// Lays images out, and describes their views to the texture unit.
#include "vulkan/driver/resources/image.h"

#include <bit>
#include <cstring>

#include "sim/texture/descriptors.h"

namespace kiln::vk {
namespace {

using reg::image::Type;

Type descriptor_type(const sim::Hardware& hardware, const ImageView& view, VkDescriptorType use) {
  const Image& image = *view.image;
  const bool array = image.layers > 1;
  const bool cube = view.type == VK_IMAGE_VIEW_TYPE_CUBE || view.type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  if (cube && use != VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) return Type::Cube;
  if (image.type == VK_IMAGE_TYPE_3D) return Type::D3;
  if (image.type == VK_IMAGE_TYPE_1D && hardware.has(sim::Trait::ImageDimensions))
    return array ? Type::D1Array : Type::D1;
  if (image.plane(view.range.aspectMask).layout.samples > 1) return array ? Type::D2MsaaArray : Type::D2Msaa;
  return array ? Type::D2Array : Type::D2;
}

sim::Select select(VkComponentSwizzle component, uint32_t channel, const sim::Swizzle& stored) {
  switch (component) {
    case VK_COMPONENT_SWIZZLE_IDENTITY: return stored[channel];
    case VK_COMPONENT_SWIZZLE_ZERO: return sim::Select::Zero;
    case VK_COMPONENT_SWIZZLE_ONE: return sim::Select::One;
    default: return stored[component - VK_COMPONENT_SWIZZLE_R];
  }
}

/// The fixed border colours are grey, so only where the format keeps alpha matters.
reg::image::BorderSwizzle border_swizzle(const sim::Swizzle& stored) {
  return stored[3] == sim::Select::X ? reg::image::BorderSwizzle::WZYX : reg::image::BorderSwizzle::XYZW;
}

/// As RADV decides, which also puts the samples back in order before a shader may store to them.
bool needs_fmask(const sim::Hardware& hardware, const VkImageCreateInfo& info) {
  const bool is_vega = !hardware.has(sim::Trait::ImageDimensions);
  if (!hardware.has(sim::Trait::Fmask) || info.samples == 1 || (is_vega && info.arrayLayers > 1)) return false;
  return (info.usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) && !(info.usage & VK_IMAGE_USAGE_STORAGE_BIT);
}

sim::ImageLayout fmask_layout(const Image& image) {
  return {sizeof(sim::SampleMap), image.planes[0].layout.width, image.planes[0].layout.height};
}

/// Each sample lies in the next one's place, so that code which ignores the FMASK never reads the right one.
void add_fmask(Gpu& gpu, Image& image) {
  const uint32_t samples = image.planes[0].layout.samples;
  image.sample_map = {0};
  for (uint32_t sample = 0; sample < samples; ++sample)
    image.sample_map.nibbles |= (sample + 1) % samples << 4 * sample;
  const uint64_t bytes = fmask_layout(image).layer_pitch() * image.layers;
  image.fmask = std::make_unique<GpuBuffer>(gpu, bytes, sim::Window::General);
  for (uint64_t offset = 0; offset < bytes; offset += sizeof image.sample_map)
    std::memcpy(image.fmask->place().host + offset, &image.sample_map, sizeof image.sample_map);
}

void bind_images(VkDevice device, uint32_t count, const VkBindImageMemoryInfo* infos) {
  for (const auto& info : std::span(infos, count)) kBindMemory(device, info.image, info.memory, info.memoryOffset);
}

void get_image_requirements2(VkDevice, const VkImageMemoryRequirementsInfo2* info, VkMemoryRequirements2* out) {
  set_requirements(*out, info->image->size);
}

void predict_image_requirements(VkDevice device, const VkDeviceImageMemoryRequirements* info,
                                VkMemoryRequirements2* out) {
  set_requirements(*out, Image(*device, *info->pCreateInfo).size);
}

void list_sparse_requirements(VkDevice, const void*, uint32_t* count, void*) { *count = 0; }

void get_layout(VkDevice, VkImage image, const VkImageSubresource* subresource, VkSubresourceLayout* out) {
  const Image::Plane& plane = image->plane(subresource->aspectMask);
  const sim::LevelLayout level = plane.layout.level(subresource->mipLevel);
  const uint64_t layer_pitch = plane.layout.layer_pitch();
  *out = {plane.offset + subresource->arrayLayer * layer_pitch + level.offset, level.end() - level.offset,
          level.row_pitch, layer_pitch, level.slice_pitch};
}

}  // namespace

Image::Image(Device& device, const VkImageCreateInfo& info)
    : type(info.imageType), format(info.format), layers(info.arrayLayers) {
  for (const VkImageAspectFlags aspect : kAspects) {
    const TexelFormat texel = texel_format(format, aspect);
    if (!texel) continue;
    const sim::ImageLayout layout = {texel.info().bytes, info.extent.width, info.extent.height,
                                     info.extent.depth,  info.mipLevels,    static_cast<uint32_t>(info.samples)};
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
          .sample_map = sample_map};
}

VkImageSubresourceRange Image::resolve(VkImageSubresourceRange range) const {
  if (range.levelCount == VK_REMAINING_MIP_LEVELS) range.levelCount = planes[0].layout.levels - range.baseMipLevel;
  if (range.layerCount == VK_REMAINING_ARRAY_LAYERS) range.layerCount = layers - range.baseArrayLayer;
  return range;
}

ImageView::ImageView(Device&, const VkImageViewCreateInfo& info)
    : image(info.image),
      type(info.viewType),
      format(info.format),
      components(info.components),
      range(image->resolve(info.subresourceRange)) {}

Texels ImageView::texels(VkImageAspectFlags aspect) const {
  Texels result = image->texels(aspect, range.baseMipLevel, range.baseArrayLayer);
  result.format = texel_format(format, aspect);
  return result;
}

reg::ImageDescriptor ImageView::descriptor(const Gpu& gpu, VkDescriptorType use) const {
  using namespace reg::image;
  const reg::ImageFields& fields = gpu.layout().image;
  const auto& [layout, offset] = image->plane(range.aspectMask);
  const TexelFormat texel = texel_format(format, range.aspectMask);
  const uint64_t address = image->place.address + offset;
  const uint32_t sample_bits = std::countr_zero(layout.samples);
  const bool volume = image->type == VK_IMAGE_TYPE_3D;

  reg::ImageDescriptor words = {};
  kBaseAddress.set(words, address >> 8);
  kBaseAddressHi.set(words, address >> 40);
  gpu.layout().set_format(fields.format, words, texel.data);
  fields.width_low.set(words, layout.width - 1);
  fields.width_high.set(words, (layout.width - 1) >> fields.width_low.bits.width);
  kHeight.set(words, layout.height - 1);
  fields.pitch.set(words, layout.level(0).row_pitch / layout.texel_bytes - 1);
  fields.resource_level.set(words, 1);
  const VkComponentSwizzle mapping[] = {components.r, components.g, components.b, components.a};
  for (uint32_t channel = 0; channel < 4; ++channel)
    reg::dst_sel(channel).set(words, select(mapping[channel], channel, texel.swizzle));
  fields.border_swizzle.set(words, border_swizzle(texel.swizzle));
  kType.set(words, descriptor_type(gpu.hardware(), *this, use));
  // A multisampled image has one level, and these fields count its samples.
  kBaseLevel.set(words, range.baseMipLevel);
  kLastLevel.set(words, sample_bits + range.baseMipLevel + range.levelCount - 1);
  fields.max_mip.set(words, sample_bits + layout.levels - 1);
  kDepth.set(words, volume ? layout.depth - 1 : range.baseArrayLayer + range.layerCount - 1);
  fields.base_array.set(words, volume ? 0 : range.baseArrayLayer);
  if (use == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE && gpu.hardware().has(sim::Trait::CompressedImageStores))
    sim::kWriteCompression.set(words, 1);
  return words;
}

reg::ImageDescriptor ImageView::fmask_descriptor(const Gpu& gpu) const {
  using namespace reg::image;
  if (!image->fmask) return {};
  // It has the size and the layers of the image itself.
  reg::ImageDescriptor words = descriptor(gpu, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
  const reg::ImageFields& fields = gpu.layout().image;
  const sim::ImageLayout layout = fmask_layout(*image);
  kBaseAddress.set(words, image->fmask->place().address >> 8);
  kBaseAddressHi.set(words, image->fmask->place().address >> 40);
  sim::set_fmask_format(fields.format, words, image->planes[0].layout.samples);
  fields.pitch.set(words, layout.level(0).row_pitch / layout.texel_bytes - 1);
  for (uint32_t channel = 0; channel < 4; ++channel) reg::dst_sel(channel).set(words, sim::Select::X);
  kType.set(words, image->layers > 1 ? Type::D2Array : Type::D2);
  kLastLevel.set(words, 0);
  fields.max_mip.set(words, 0);
  return words;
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
      KILN_COMMAND(vkBindImageMemory2, bind_images),
      KILN_COMMAND(vkGetImageSubresourceLayout, get_layout),
      KILN_COMMAND(vkCreateImageView, kCreate),
      KILN_COMMAND(vkDestroyImageView, kDestroy),
  };
}

}  // namespace kiln::vk
