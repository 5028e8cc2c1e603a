// The commands that ask about formats.
#include <bit>

#include "vulkan/driver/device/limits.h"
#include "vulkan/driver/dispatch.h"
#include "vulkan/driver/resources/formats.h"

namespace kiln::vk {
namespace {

/// Adds the flags that the older query leaves implied.
VkFormatFeatureFlags2 widen(VkFormatFeatureFlags2 features, VkFormat format) {
  if (features & (VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT | VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT))
    features |=
        VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT | VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
  if (features && texel_format(format, VK_IMAGE_ASPECT_DEPTH_BIT))
    features |= VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT;
  return features;
}

void get_format(VkPhysicalDevice, VkFormat format, VkFormatProperties* out) { *out = format_properties(format); }

void get_format2(VkPhysicalDevice, VkFormat format, VkFormatProperties2* out) {
  const VkFormatProperties narrow = out->formatProperties = format_properties(format);
  if (auto* wide = find_output<VkFormatProperties3>(out->pNext, VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3)) {
    wide->linearTilingFeatures = widen(narrow.linearTilingFeatures, format);
    wide->optimalTilingFeatures = widen(narrow.optimalTilingFeatures, format);
    wide->bufferFeatures = widen(narrow.bufferFeatures, format);
  }
}

constexpr VkFormatFeatureFlags kAttachment =
    VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;

constexpr std::pair<VkImageUsageFlags, VkFormatFeatureFlags> kUsageNeeds[] = {
    {VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT},
    {VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT},
    {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT},
    {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT},
    {VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT, kAttachment},
};

VkResult get_image_format(VkPhysicalDevice, VkFormat format, VkImageType type, VkImageTiling tiling,
                          VkImageUsageFlags usage, VkImageCreateFlags flags, VkImageFormatProperties* out) {
  *out = {};
  if (type > VK_IMAGE_TYPE_3D || tiling > VK_IMAGE_TILING_LINEAR) return VK_ERROR_FORMAT_NOT_SUPPORTED;
  const VkFormatProperties properties = format_properties(format);
  const VkFormatFeatureFlags features =
      tiling == VK_IMAGE_TILING_LINEAR ? properties.linearTilingFeatures : properties.optimalTilingFeatures;
  if (!features || (flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT)) return VK_ERROR_FORMAT_NOT_SUPPORTED;
  for (const auto& [use, needed] : kUsageNeeds)
    if ((usage & use) && !(features & needed) && !(flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT))
      return VK_ERROR_FORMAT_NOT_SUPPORTED;

  const bool volume = type == VK_IMAGE_TYPE_3D;
  const uint32_t size = volume ? kMaxImageDepth : kMaxImageSize;
  const bool multisample = type == VK_IMAGE_TYPE_2D && tiling == VK_IMAGE_TILING_OPTIMAL && (features & kAttachment) &&
                           !(flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT);
  *out = {.maxExtent = {size, type == VK_IMAGE_TYPE_1D ? 1 : size, volume ? size : 1},
          .maxMipLevels = static_cast<uint32_t>(std::bit_width(size)),
          .maxArrayLayers = volume ? 1 : kMaxImageDepth,
          .sampleCounts = multisample ? kSampleCounts : 1,
          .maxResourceSize = kHeapBytes};
  return VK_SUCCESS;
}

VkResult get_image_format2(VkPhysicalDevice device, const VkPhysicalDeviceImageFormatInfo2* info,
                           VkImageFormatProperties2* out) {
  const auto* external = find_in_chain<VkPhysicalDeviceExternalImageFormatInfo>(
      info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO);
  out->imageFormatProperties = {};
  if (auto* gathers = find_output<VkTextureLODGatherFormatPropertiesAMD>(
          out->pNext, VK_STRUCTURE_TYPE_TEXTURE_LOD_GATHER_FORMAT_PROPERTIES_AMD))
    gathers->supportsTextureGatherLODBiasAMD = true;
  if (external && external->handleType) return VK_ERROR_FORMAT_NOT_SUPPORTED;
  return get_image_format(device, info->format, info->type, info->tiling, info->usage, info->flags,
                          &out->imageFormatProperties);
}

void list_sparse_formats(VkPhysicalDevice, VkFormat, VkImageType, VkSampleCountFlagBits, VkImageUsageFlags,
                         VkImageTiling, uint32_t* count, void*) {
  *count = 0;
}

void list_sparse_formats2(VkPhysicalDevice, const void*, uint32_t* count, void*) { *count = 0; }

}  // namespace

CommandTable format_commands() {
  return {
      KILN_COMMAND(vkGetPhysicalDeviceFormatProperties, get_format),
      KILN_COMMAND(vkGetPhysicalDeviceFormatProperties2, get_format2),
      KILN_COMMAND(vkGetPhysicalDeviceImageFormatProperties, get_image_format),
      KILN_COMMAND(vkGetPhysicalDeviceImageFormatProperties2, get_image_format2),
      KILN_COMMAND(vkGetPhysicalDeviceSparseImageFormatProperties, list_sparse_formats),
      KILN_COMMAND(vkGetPhysicalDeviceSparseImageFormatProperties2, list_sparse_formats2),
  };
}

}  // namespace kiln::vk
