// Describes image views to the texture unit.
#include <bit>

#include "sim/texture/descriptors.h"
#include "vulkan/driver/resources/image.h"

namespace kiln::vk {
namespace {

using reg::image::Type;

/// The image as a descriptor tells of it, and the part of that which is viewed.
struct DescribedImage {
  uint64_t address;
  sim::ImageLayout layout;
  VkImageType type;
  uint32_t layers;
  VkImageSubresourceRange range;
};

/// A view of a compressed image's blocks, or of a volume's slices as layers, has one level. Since images are linear,
/// it can be described as an image of its own.
DescribedImage describe(const ImageView& view) {
  const Image& image = *view.image;
  const auto& [layout, offset] = image.plane(view.range.aspectMask);
  DescribedImage result = {image.place.address + offset, layout, image.type, image.layers, view.range};
  const bool of_blocks = layout.block_shift != texel_format(view.format, view.range.aspectMask).info().block_shift();
  const bool of_slices = image.type == VK_IMAGE_TYPE_3D && view.type != VK_IMAGE_VIEW_TYPE_3D;
  if (!of_blocks && !of_slices) return result;

  const Texels first = view.texels(view.range.aspectMask);
  result.address = first.place.address;
  result.layout = layout.level_in_blocks(view.range.baseMipLevel);
  if (!of_blocks) {
    result.layout.width = first.extent.width;
    result.layout.height = first.extent.height;
  }
  if (of_slices) result.type = VK_IMAGE_TYPE_2D;
  result.layers = view.range.layerCount;
  result.range = {view.range.aspectMask, 0, 1, 0, result.layers};
  return result;
}

Type descriptor_type(const sim::Hardware& hardware, const DescribedImage& image, VkImageViewType view,
                     VkDescriptorType use) {
  const bool array = image.layers > 1;
  const bool cube = view == VK_IMAGE_VIEW_TYPE_CUBE || view == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  if (cube && use != VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) return Type::Cube;
  if (image.type == VK_IMAGE_TYPE_3D) return Type::D3;
  if (image.type == VK_IMAGE_TYPE_1D && hardware.has(sim::Trait::ImageDimensions))
    return array ? Type::D1Array : Type::D1;
  if (image.layout.samples > 1) return array ? Type::D2MsaaArray : Type::D2Msaa;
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

}  // namespace

ImageView::ImageView(Device&, const VkImageViewCreateInfo& info)
    : image(info.image),
      type(info.viewType),
      format(info.format),
      components(info.components),
      range(image->resolve(info.subresourceRange)) {
  const bool of_slices = image->type == VK_IMAGE_TYPE_3D && type != VK_IMAGE_VIEW_TYPE_3D;
  if (of_slices && info.subresourceRange.layerCount == VK_REMAINING_ARRAY_LAYERS)
    range.layerCount = texels(range.aspectMask).extent.depth;
  if (const auto* least = find_in_chain<VkImageViewMinLodCreateInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_IMAGE_VIEW_MIN_LOD_CREATE_INFO_EXT))
    min_lod = least->minLod;
}

Texels ImageView::texels(VkImageAspectFlags aspect) const {
  Texels result = image->texels(aspect, range.baseMipLevel, range.baseArrayLayer);
  result.format = texel_format(format, aspect);
  return result;
}

reg::ImageDescriptor ImageView::descriptor(const Gpu& gpu, VkDescriptorType use) const {
  using namespace reg::image;
  const reg::ImageFields& fields = gpu.layout().image;
  const DescribedImage described = describe(*this);
  const auto& [address, layout, image_type, layers, part] = described;
  const TexelFormat texel = texel_format(format, range.aspectMask);
  const uint32_t sample_bits = std::countr_zero(layout.samples);
  const bool volume = image_type == VK_IMAGE_TYPE_3D;
  // It counts from the image's first level, with 8 fraction bits.
  const float skipped_levels = static_cast<float>(range.baseMipLevel - part.baseMipLevel);
  const auto least_lod = static_cast<uint32_t>(std::clamp(min_lod - skipped_levels, 0.0f, 15.0f) * 256);

  reg::ImageDescriptor words = {};
  kBaseAddress.set(words, address >> 8);
  kBaseAddressHi.set(words, address >> 40);
  gpu.layout().set_format(fields.format, words, texel.data);
  fields.width_low.set(words, layout.width - 1);
  fields.width_high.set(words, (layout.width - 1) >> fields.width_low.bits.width);
  fields.height.set(words, layout.height - 1);
  fields.pitch.set(words, layout.level(0).row_pitch / layout.texel_bytes - 1);
  fields.resource_level.set(words, 1);
  const VkComponentSwizzle mapping[] = {components.r, components.g, components.b, components.a};
  for (uint32_t channel = 0; channel < 4; ++channel)
    reg::dst_sel(channel).set(words, select(mapping[channel], channel, texel.swizzle));
  fields.border_swizzle.set(words, border_swizzle(texel.swizzle));
  kType.set(words, descriptor_type(gpu.hardware(), described, type, use));
  fields.min_lod_low.set(words, least_lod);
  fields.min_lod_high.set(words, least_lod >> fields.min_lod_low.bits.width);
  // A multisampled image has one level, and these fields count its samples.
  fields.base_level.set(words, part.baseMipLevel);
  fields.last_level.set(words, sample_bits + part.baseMipLevel + part.levelCount - 1);
  fields.max_mip.set(words, sample_bits + layout.levels - 1);
  fields.depth.set(words, volume ? layout.depth - 1 : part.baseArrayLayer + part.layerCount - 1);
  fields.base_array.set(words, volume ? 0 : part.baseArrayLayer);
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
  const sim::ImageLayout layout = image->fmask_layout();
  kBaseAddress.set(words, image->fmask->place().address >> 8);
  kBaseAddressHi.set(words, image->fmask->place().address >> 40);
  sim::set_fmask_format(fields.format, words, image->planes[0].layout.samples);
  fields.pitch.set(words, layout.level(0).row_pitch / layout.texel_bytes - 1);
  for (uint32_t channel = 0; channel < 4; ++channel) reg::dst_sel(channel).set(words, sim::Select::X);
  kType.set(words, image->layers > 1 ? Type::D2Array : Type::D2);
  fields.last_level.set(words, 0);
  fields.max_mip.set(words, 0);
  return words;
}

}  // namespace kiln::vk
