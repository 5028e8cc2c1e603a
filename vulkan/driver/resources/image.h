// Images and their views. Both tilings are the simulator's linear one; stencil is a plane of its own, after depth.
#pragma once

#include <memory>

#include "sim/texture/fmask.h"
#include "sim/texture/image_layout.h"
#include "vulkan/driver/resources/formats.h"
#include "vulkan/driver/resources/memory.h"

namespace kiln::vk {

inline constexpr VkImageAspectFlags kAspects[] = {VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_ASPECT_DEPTH_BIT,
                                                  VK_IMAGE_ASPECT_STENCIL_BIT};

/// One aspect of one mip level, from some layer on. `z` counts layers or, in a 3D image, slices.
struct Texels {
  Place place;
  TexelFormat format;
  VkExtent3D extent = {};
  uint32_t samples = 1;
  uint32_t texel_bytes = 0;
  uint32_t row_pitch = 0;
  uint64_t z_pitch = 0;
  sim::SampleMap sample_map = {};
  uint32_t block_shift = 0;

  /// Where a pixel starts, or the compressed block that holds it.
  uint8_t* at(uint32_t x, uint32_t y, uint32_t z) const {
    x >>= block_shift;
    y >>= block_shift;
    return place.host + z * z_pitch + uint64_t{y} * row_pitch + uint64_t{x} * samples * texel_bytes;
  }
  uint8_t* sample_at(uint32_t x, uint32_t y, uint32_t z, uint32_t sample) const {
    return at(x, y, z) + size_t{sample_map.place_of(sample)} * texel_bytes;
  }
  sim::Texel read(uint32_t x, uint32_t y, uint32_t z, uint32_t sample = 0) const {
    const sim::Texel stored = sim::decode_block(format.info(), sample_at(x, y, z, sample), x, y);
    return sim::apply_swizzle(format.info(), format.swizzle, stored);
  }
  void encode(const sim::Texel& value, uint8_t* texel) const {
    sim::encode_texel(format.info(), sim::undo_swizzle(format.swizzle, value), texel);
  }
};

struct Image {
  struct Plane {
    sim::ImageLayout layout;
    uint64_t offset = 0;
  };

  Image(Device&, const VkImageCreateInfo& info);
  const Plane& plane(VkImageAspectFlags aspect) const { return planes[aspect == VK_IMAGE_ASPECT_STENCIL_BIT]; }
  Texels texels(VkImageAspectFlags aspect, uint32_t level, uint32_t first_layer) const;
  sim::ImageLayout fmask_layout() const;
  /// With counts in place of VK_REMAINING_*.
  VkImageSubresourceRange resolve(VkImageSubresourceRange range) const;

  VkImageType type;
  VkFormat format;
  uint32_t layers;
  std::array<Plane, 2> planes;
  uint64_t size = 0;
  Place place;
  sim::SampleMap sample_map;         // The same in every pixel.
  std::unique_ptr<GpuBuffer> fmask;  // Holds that map for shaders. Null if samples lie in order.
};

struct ImageView {
  ImageView(Device&, const VkImageViewCreateInfo& info);
  /// Its first level, as an attachment.
  Texels texels(VkImageAspectFlags aspect) const;
  reg::ImageDescriptor descriptor(const Gpu& gpu, VkDescriptorType use) const;
  /// Null if the image has no FMASK.
  reg::ImageDescriptor fmask_descriptor(const Gpu& gpu) const;

  const Image* image;
  VkImageViewType type;
  VkFormat format;
  VkComponentMapping components;
  VkImageSubresourceRange range;
  float min_lod = 0;
};

struct Sampler {
  Sampler(Device&, const VkSamplerCreateInfo& info);
  reg::SamplerDescriptor descriptor = {};
};

}  // namespace kiln::vk

KILN_HANDLE(Image);
KILN_HANDLE(ImageView);
KILN_HANDLE(Sampler);
