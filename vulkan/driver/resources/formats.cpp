// The format table, and the format queries that follow from it.
#include "vulkan/driver/resources/formats.h"

#include <bit>

#include "vulkan/driver/device/limits.h"
#include "vulkan/driver/dispatch.h"

namespace kiln::vk {
namespace {

using enum sim::DataFormat;
using enum sim::Select;

enum class Use : uint8_t {
  Any,
  Image,    // Not as a buffer or for storage.
  Sampled,  // Not even as an attachment.
  Buffer,
  SplitVertex,  // Three channels that no instruction fetches at once; `data` is the format of one.
  Depth,
  DepthStencil,
  Stencil,
};

/// `count` formats that Vulkan and the chip number in the same order.
struct Row {
  VkFormat first;
  uint32_t count;
  sim::DataFormat data;
  sim::Swizzle swizzle;
  Use use = Use::Any;
};

constexpr sim::Swizzle kR = {X, Zero, Zero, One}, kRg = {X, Y, Zero, One}, kRgb = {X, Y, Z, One}, kRgba = {X, Y, Z, W};
constexpr sim::Swizzle kBgr = {Z, Y, X, One}, kBgra = {Z, Y, X, W}, kAbgr = {W, Z, Y, X}, kArgb = {Y, Z, W, X};

constexpr Row kRows[] = {
    {VK_FORMAT_R4G4B4A4_UNORM_PACK16, 1, F4_4_4_4Unorm, kAbgr, Use::Image},
    {VK_FORMAT_B4G4R4A4_UNORM_PACK16, 1, F4_4_4_4Unorm, kArgb, Use::Image},
    {VK_FORMAT_R5G6B5_UNORM_PACK16, 1, F5_6_5Unorm, kBgr, Use::Image},
    {VK_FORMAT_B5G6R5_UNORM_PACK16, 1, F5_6_5Unorm, kRgb, Use::Image},
    {VK_FORMAT_R5G5B5A1_UNORM_PACK16, 1, F5_5_5_1Unorm, kAbgr, Use::Image},
    {VK_FORMAT_B5G5R5A1_UNORM_PACK16, 1, F5_5_5_1Unorm, kArgb, Use::Image},
    {VK_FORMAT_A1R5G5B5_UNORM_PACK16, 1, F1_5_5_5Unorm, kBgra, Use::Image},
    {VK_FORMAT_R8_UNORM, 6, F8Unorm, kR},
    {VK_FORMAT_R8_SRGB, 1, F8Srgb, kR, Use::Image},
    {VK_FORMAT_R8G8_UNORM, 6, F8_8Unorm, kRg},
    {VK_FORMAT_R8G8_SRGB, 1, F8_8Srgb, kRg, Use::Image},
    {VK_FORMAT_R8G8B8_UNORM, 6, F8Unorm, kRgb, Use::SplitVertex},
    {VK_FORMAT_R8G8B8A8_UNORM, 6, F8_8_8_8Unorm, kRgba},
    {VK_FORMAT_R8G8B8A8_SRGB, 1, F8_8_8_8Srgb, kRgba, Use::Image},
    {VK_FORMAT_B8G8R8A8_UNORM, 6, F8_8_8_8Unorm, kBgra},
    {VK_FORMAT_B8G8R8A8_SRGB, 1, F8_8_8_8Srgb, kBgra, Use::Image},
    {VK_FORMAT_A8B8G8R8_UNORM_PACK32, 6, F8_8_8_8Unorm, kRgba},
    {VK_FORMAT_A8B8G8R8_SRGB_PACK32, 1, F8_8_8_8Srgb, kRgba, Use::Image},
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32, 6, F2_10_10_10Unorm, kBgra},
    {VK_FORMAT_A2B10G10R10_UNORM_PACK32, 6, F2_10_10_10Unorm, kRgba},
    {VK_FORMAT_R16_UNORM, 7, F16Unorm, kR},
    {VK_FORMAT_R16G16_UNORM, 7, F16_16Unorm, kRg},
    {VK_FORMAT_R16G16B16_UNORM, 7, F16Unorm, kRgb, Use::SplitVertex},
    {VK_FORMAT_R16G16B16A16_UNORM, 7, F16_16_16_16Unorm, kRgba},
    {VK_FORMAT_R32_UINT, 3, F32Uint, kR},
    {VK_FORMAT_R32G32_UINT, 3, F32_32Uint, kRg},
    {VK_FORMAT_R32G32B32_UINT, 3, F32_32_32Uint, kRgb, Use::Buffer},
    {VK_FORMAT_R32G32B32A32_UINT, 3, F32_32_32_32Uint, kRgba},
    {VK_FORMAT_B10G11R11_UFLOAT_PACK32, 1, F10_11_11Float, kRgb},
    {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, 1, F5_9_9_9Float, kRgb, Use::Sampled},
    {VK_FORMAT_D16_UNORM, 1, F16Unorm, kR, Use::Depth},
    {VK_FORMAT_X8_D24_UNORM_PACK32, 1, F8_24Unorm, kR, Use::Depth},
    {VK_FORMAT_D32_SFLOAT, 1, F32Float, kR, Use::Depth},
    {VK_FORMAT_S8_UINT, 1, F8Uint, kR, Use::Stencil},
    {VK_FORMAT_D16_UNORM_S8_UINT, 1, F16Unorm, kR, Use::DepthStencil},
    {VK_FORMAT_D24_UNORM_S8_UINT, 1, F8_24Unorm, kR, Use::DepthStencil},
    {VK_FORMAT_D32_SFLOAT_S8_UINT, 1, F32Float, kR, Use::DepthStencil},
};

struct Format {
  TexelFormat texel;
  Use use = Use::Any;
};

Format look_up(VkFormat format) {
  for (const Row& row : kRows) {
    const uint32_t index = static_cast<uint32_t>(format) - row.first;
    if (index >= row.count) continue;
    const TexelFormat texel = {static_cast<sim::DataFormat>(static_cast<uint32_t>(row.data) + index), row.swizzle};
    const bool scaled =
        texel.info().kind == sim::NumericKind::Uscaled || texel.info().kind == sim::NumericKind::Sscaled;
    return {texel, scaled && row.use == Use::Any ? Use::Buffer : row.use};
  }
  return {};
}

bool has_atomics(const TexelFormat& texel) { return texel.data == F32Uint || texel.data == F32Sint; }

VkFormatFeatureFlags buffer_features(const Format& format) {
  constexpr VkFormatFeatureFlags kRead =
      VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT | VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT;
  switch (format.use) {
    case Use::SplitVertex: return VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT;
    case Use::Buffer: return kRead;
    case Use::Any:
      return kRead | VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT |
             (has_atomics(format.texel) ? VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_ATOMIC_BIT : 0);
    default: return 0;
  }
}

VkFormatFeatureFlags image_features(const Format& format) {
  if (format.use == Use::Buffer || format.use == Use::SplitVertex) return 0;
  const bool integer = format.texel.info().is_integer();
  VkFormatFeatureFlags features = VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_TRANSFER_SRC_BIT |
                                  VK_FORMAT_FEATURE_TRANSFER_DST_BIT | VK_FORMAT_FEATURE_BLIT_SRC_BIT;
  if (!integer) features |= VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
  if (format.use == Use::Sampled) return features;
  features |= VK_FORMAT_FEATURE_BLIT_DST_BIT;
  if (format.use >= Use::Depth) return features | VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;
  features |= VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT;
  if (!integer) features |= VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT;
  if (format.use == Use::Any) features |= VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT;
  if (has_atomics(format.texel)) features |= VK_FORMAT_FEATURE_STORAGE_IMAGE_ATOMIC_BIT;
  return features;
}

VkFormatProperties properties_of(VkFormat name) {
  const Format format = look_up(name);
  if (!format.texel) return {};
  return {image_features(format), image_features(format), buffer_features(format)};
}

/// Adds the flags that the older query leaves implied.
VkFormatFeatureFlags2 widen(VkFormatFeatureFlags2 features, VkFormat format) {
  if (features & (VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT | VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT))
    features |=
        VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT | VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
  if (features && texel_format(format, VK_IMAGE_ASPECT_DEPTH_BIT))
    features |= VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT;
  return features;
}

void get_format(VkPhysicalDevice, VkFormat format, VkFormatProperties* out) { *out = properties_of(format); }

void get_format2(VkPhysicalDevice, VkFormat format, VkFormatProperties2* out) {
  const VkFormatProperties narrow = out->formatProperties = properties_of(format);
  if (auto* wide = find_output<VkFormatProperties3>(out->pNext, VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3)) {
    wide->linearTilingFeatures = wide->optimalTilingFeatures = widen(narrow.optimalTilingFeatures, format);
    wide->bufferFeatures = widen(narrow.bufferFeatures, format);
  }
}

constexpr VkFormatFeatureFlags kAttachment =
    VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;

constexpr std::pair<VkImageUsageFlags, VkFormatFeatureFlags> kUsageNeeds[] = {
    {VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT},
    {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT},
    {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT},
    {VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT, kAttachment},
};

VkResult get_image_format(VkPhysicalDevice, VkFormat format, VkImageType type, VkImageTiling tiling,
                          VkImageUsageFlags usage, VkImageCreateFlags flags, VkImageFormatProperties* out) {
  *out = {};
  const VkFormatFeatureFlags features = properties_of(format).optimalTilingFeatures;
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
  return get_image_format(device, info->format, info->type, info->tiling, info->usage, info->flags,
                          &out->imageFormatProperties);
}

void list_sparse_formats(VkPhysicalDevice, VkFormat, VkImageType, VkSampleCountFlagBits, VkImageUsageFlags,
                         VkImageTiling, uint32_t* count, void*) {
  *count = 0;
}

void list_sparse_formats2(VkPhysicalDevice, const void*, uint32_t* count, void*) { *count = 0; }

}  // namespace

TexelFormat texel_format(VkFormat name, VkImageAspectFlags aspect) {
  const Format format = look_up(name);
  if (aspect & VK_IMAGE_ASPECT_COLOR_BIT) return format.use < Use::SplitVertex ? format.texel : TexelFormat{};
  if (aspect & VK_IMAGE_ASPECT_DEPTH_BIT)
    return format.use == Use::Depth || format.use == Use::DepthStencil ? format.texel : TexelFormat{};
  return format.use >= Use::DepthStencil ? TexelFormat{F8Uint, kR} : TexelFormat{};
}

uint32_t attribute_bytes(VkFormat name) {
  const Format format = look_up(name);
  return format.texel ? format.texel.info().bytes * (format.use == Use::SplitVertex ? 3 : 1) : 0;
}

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
