// A script's buffers on the device.
#include "cts/run/resources.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

constexpr VkImageAspectFlags kDepthAndStencil = VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;

/// Of an image or of a buffer, as `is_image` says.
VkFlags usage_of(VkDescriptorType type) {
  switch (type) {
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE: return VK_IMAGE_USAGE_SAMPLED_BIT;
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE: return VK_IMAGE_USAGE_STORAGE_BIT;
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER: return VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT;
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC: return VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
    default: return VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
  }
}

size_t stencil_offset(const Buffer& source) { return (source.size() + 3) / 4 * 4; }

/// Stencil values follow the depth values.
size_t memory_size(const Buffer& source) {
  return source.layout.aspects == kDepthAndStencil ? stencil_offset(source) + source.elements : source.size();
}

VkExtent3D extent_of_level(const Buffer& source, uint32_t level) {
  const auto shrink = [&](uint32_t size) { return std::max(size >> level, 1u); };
  return {shrink(source.extent.width), shrink(source.extent.height), shrink(source.extent.depth)};
}

/// Unless the memory holds every level, whichever level moves lies at its start, as in Amber.
VkDeviceSize offset_of_level(const Buffer& source, uint32_t level) {
  VkDeviceSize texels = 0;
  for (uint32_t before = 0; source.holds_every_level && before < level; ++before) {
    const auto [width, height, depth] = extent_of_level(source, before);
    texels += VkDeviceSize{width} * height * depth * source.layers;
  }
  return texels * source.layout.size;
}

void add_regions(const Buffer& source, uint32_t level, std::vector<VkBufferImageCopy>& regions) {
  VkBufferImageCopy region{.bufferOffset = offset_of_level(source, level),
                           .imageSubresource = {source.layout.aspects, level, 0, source.layers},
                           .imageExtent = extent_of_level(source, level)};
  if (source.layout.aspects == kDepthAndStencil) {
    region.imageSubresource.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
    regions.push_back(region);
    region.imageSubresource.aspectMask = VK_IMAGE_ASPECT_STENCIL_BIT;
    region.bufferOffset = stencil_offset(source);
  }
  regions.push_back(region);
}

void require_image_format(const Device& device, const Buffer& source, const VkImageCreateInfo& info) {
  if (info.format == VK_FORMAT_UNDEFINED) bad_input(fmt::format("'{}' has no image format", source.name));
  if (device.capabilities().claims_every_format) return;
  VkImageFormatProperties limits{};
  const VkResult result = vkGetPhysicalDeviceImageFormatProperties(device.physical(), info.format, info.imageType,
                                                                   info.tiling, info.usage, 0, &limits);
  const std::string format = fmt::format("the format {} (image '{}')", source.layout.format_name, source.name);
  if (result != VK_SUCCESS) unsupported(format);
  if ((limits.sampleCounts & source.samples) == 0)
    unsupported(fmt::format("{} with {} samples", format, source.samples));
  if (info.extent.width > limits.maxExtent.width || info.extent.height > limits.maxExtent.height ||
      info.extent.depth > limits.maxExtent.depth) {
    unsupported(format + " at this size");
  }
  const uint32_t longest = std::max({info.extent.width, info.extent.height, info.extent.depth});
  if (source.mip_levels == 0 || source.mip_levels > std::bit_width(longest) || !std::has_single_bit(source.samples)) {
    bad_input(fmt::format("'{}' cannot have that many mip levels or samples", source.name));
  }
}

}  // namespace

bool is_image(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER || type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE || type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
}

void require_buffer_format(const Device& device, const Layout& layout, VkFormatFeatureFlags feature) {
  if (layout.format == VK_FORMAT_UNDEFINED) bad_input("a texel buffer needs a format");
  if (device.capabilities().claims_every_format) return;
  VkFormatProperties properties;
  vkGetPhysicalDeviceFormatProperties(device.physical(), layout.format, &properties);
  if ((properties.bufferFeatures & feature) == 0) unsupported("the format " + layout.format_name + " (in a buffer)");
}

Resources::Resources(Device& device, const Script& script)
    : device_(device), script_(script), resources_(script.buffers.size()) {
  for (const Pipeline& pipeline : script.pipelines) note_usage(pipeline);
  for (size_t id = 0; id < resources_.size(); ++id) {
    create_buffer(script.buffers[id], resources_[id]);
    if (resources_[id].image_usage != 0) create_image(script.buffers[id], resources_[id]);
  }
}

void Resources::note_usage(const Pipeline& pipeline) {
  for (const auto& [slot, binding] : pipeline.bindings) {
    for (const Descriptor& element : binding.elements) {
      if (!element.buffer) continue;
      Resource& resource = resources_[*element.buffer];
      (is_image(binding.type) ? resource.image_usage : resource.buffer_usage) |= usage_of(binding.type);
    }
  }
  for (const auto& [location, color] : pipeline.colors) {
    resources_[color.buffer].image_usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  }
  for (BufferId id : pipeline.resolves) resources_[id].image_usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  if (pipeline.depth_stencil) {
    resources_[*pipeline.depth_stencil].image_usage |= VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  }
}

void Resources::create_buffer(const Buffer& source, Resource& resource) {
  if (resource.buffer_usage & VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT) {
    require_buffer_format(device_, source.layout, VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT);
  }
  if (resource.buffer_usage & VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT) {
    require_buffer_format(device_, source.layout, VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT);
  }
  if (source.has_address) resource.buffer_usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  const size_t size = std::max<size_t>(memory_size(source), source.layout.size + (source.elements == 0 ? 4 : 0));
  resource.buffer = device_.create(
      "creating a buffer", vkCreateBuffer, vkDestroyBuffer,
      {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
       .size = size,
       .usage = resource.buffer_usage | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT});
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device_.handle(), resource.buffer, &needs);
  VkDeviceMemory memory = device_.allocate(
      needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, source.has_address);
  check(vkBindBufferMemory(device_.handle(), resource.buffer, memory, 0), "binding memory");
  void* mapped = nullptr;
  check(vkMapMemory(device_.handle(), memory, 0, VK_WHOLE_SIZE, 0, &mapped), "mapping memory");
  std::fill_n(static_cast<uint8_t*>(mapped), needs.size, 0);
  resource.memory = {static_cast<uint8_t*>(mapped), memory_size(source)};
  std::copy_n(source.data.begin(), std::min(source.data.size(), size), resource.memory.data());
}

void Resources::create_image(const Buffer& source, Resource& resource) {
  const bool is_single_cube = source.view_type == VK_IMAGE_VIEW_TYPE_CUBE;
  const bool is_cube = is_single_cube || source.view_type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  const VkImageCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .flags = is_cube ? VkImageCreateFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0,
      .imageType = source.image_type,
      .format = source.layout.format,
      .extent = source.extent,
      .mipLevels = source.mip_levels,
      .arrayLayers = source.layers,
      .samples = static_cast<VkSampleCountFlagBits>(source.samples),
      .usage = resource.image_usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  require_image_format(device_, source, info);
  resource.image = device_.create("creating an image", vkCreateImage, vkDestroyImage, info);
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device_.handle(), resource.image, &needs);
  check(vkBindImageMemory(device_.handle(), resource.image, device_.allocate(needs, 0), 0), "binding memory");

  const VkImageMemoryBarrier barrier{
      .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
      .newLayout = VK_IMAGE_LAYOUT_GENERAL,
      .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .image = resource.image,
      .subresourceRange = {source.layout.aspects, 0, source.mip_levels, 0, source.layers}};
  device_.submit([&](VkCommandBuffer commands) {
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 0,
                         nullptr, 1, &barrier);
    if (source.samples == 1) return;
    // Nothing can be copied to a multisampled image.
    const VkClearValue zero{};
    if (source.layout.aspects == VK_IMAGE_ASPECT_COLOR_BIT) {
      vkCmdClearColorImage(commands, resource.image, barrier.newLayout, &zero.color, 1, &barrier.subresourceRange);
    } else {
      vkCmdClearDepthStencilImage(commands, resource.image, barrier.newLayout, &zero.depthStencil, 1,
                                  &barrier.subresourceRange);
    }
  });
  resource.image_is_stale = true;
}

std::span<const uint8_t> Resources::read(BufferId id) {
  use_as_buffer(id, false);
  return resources_[id].memory;
}

void Resources::write(BufferId id, size_t offset, std::span<const uint8_t> bytes) {
  use_as_buffer(id, true);
  std::ranges::copy(bytes, resources_[id].memory.subspan(offset).begin());
}

void Resources::use_as_buffer(BufferId id, bool writes) {
  const Buffer& source = script_.buffers[id];
  Resource& resource = resources_[id];
  if (resource.newer_level) {
    if (source.samples > 1) bad_input(fmt::format("the multisampled image '{}' cannot be read back", source.name));
    std::vector<VkBufferImageCopy> regions;
    add_regions(source, *resource.newer_level, regions);
    device_.submit([&](VkCommandBuffer commands) {
      vkCmdCopyImageToBuffer(commands, resource.image, VK_IMAGE_LAYOUT_GENERAL, resource.buffer, regions.size(),
                             regions.data());
    });
    resource.newer_level.reset();
  }
  resource.image_is_stale |= writes;
}

void Resources::use_as_image(BufferId id, bool writes, uint32_t mip_level) {
  const Buffer& source = script_.buffers[id];
  Resource& resource = resources_[id];
  if (resource.image_is_stale && source.samples == 1) {
    std::vector<VkBufferImageCopy> regions;
    for (uint32_t level = 0; level < source.mip_levels; ++level) add_regions(source, level, regions);
    device_.submit([&](VkCommandBuffer commands) {
      vkCmdCopyBufferToImage(commands, resource.buffer, resource.image, VK_IMAGE_LAYOUT_GENERAL, regions.size(),
                             regions.data());
    });
  }
  resource.image_is_stale = false;
  if (writes) resource.newer_level = mip_level;
}

VkDeviceAddress Resources::address(BufferId id) const {
  const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer(id)};
  return vkGetBufferDeviceAddress(device_.handle(), &info);
}

VkBufferView Resources::texel_view(BufferId id) {
  return device_.create("creating a buffer view", vkCreateBufferView, vkDestroyBufferView,
                        {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                         .buffer = buffer(id),
                         .format = script_.buffers[id].layout.format,
                         .range = VK_WHOLE_SIZE});
}

VkImageView Resources::shader_view(BufferId id, uint32_t base_level) {
  const Buffer& source = script_.buffers[id];
  if (base_level >= source.mip_levels) bad_input(fmt::format("'{}' has no mip level {}", source.name, base_level));
  const VkImageAspectFlags aspects = source.layout.aspects;
  const VkImageAspectFlags aspect = aspects == kDepthAndStencil ? aspects & VK_IMAGE_ASPECT_DEPTH_BIT : aspects;
  return view(id, {aspect, base_level, source.mip_levels - base_level, 0, source.layers});
}

VkImageView Resources::attachment_view(BufferId id, uint32_t level) {
  return view(id, {script_.buffers[id].layout.aspects, level, 1, 0, 1});
}

VkImageView Resources::view(BufferId id, const VkImageSubresourceRange& range) {
  const Buffer& source = script_.buffers[id];
  return device_.create("creating an image view", vkCreateImageView, vkDestroyImageView,
                        {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                         .image = resources_[id].image,
                         .viewType = source.view_type.value_or(static_cast<VkImageViewType>(source.image_type)),
                         .format = source.layout.format,
                         .subresourceRange = range});
}

}  // namespace kiln::cts
