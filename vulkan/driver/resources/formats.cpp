// The table of formats, and the features that follow from it.
#include "vulkan/driver/resources/formats.h"

#include "sim/hardware.h"
#include "vulkan/driver/device/instance.h"

namespace kiln::vk {
namespace {

using enum sim::DataFormat;
using enum sim::Select;

enum Use : uint16_t {
  kSample = 1,
  kRender = 2,
  kStore = 4,
  kUniformTexels = 8,
  kStorageTexels = 16,
  kVertex = 32,
  kAtomics = 64,
  kDepthPlane = 128,
  kStencilPlane = 256,
};

constexpr uint16_t kColor = kSample | kRender, kImage = kColor | kStore;
constexpr uint16_t kBuffer = kUniformTexels | kStorageTexels | kVertex, kAny = kImage | kBuffer;
constexpr uint16_t kDepthOnly = kSample | kDepthPlane, kDepthStencil = kDepthOnly | kStencilPlane;

/// `count` formats that Vulkan and the chip number in the same order.
struct Row {
  VkFormat first;
  uint32_t count;
  sim::DataFormat data;
  sim::Swizzle swizzle;
  uint16_t uses = kAny;
  uint8_t parts = 1;  // Of a vertex attribute that no one format of the chip describes; `data` is then that of a part.
};

constexpr sim::Swizzle kR = {X, Zero, Zero, One}, kRg = {X, Y, Zero, One}, kRgb = {X, Y, Z, One}, kRgba = {X, Y, Z, W};
constexpr sim::Swizzle kBgr = {Z, Y, X, One}, kBgra = {Z, Y, X, W}, kAbgr = {W, Z, Y, X}, kArgb = {Y, Z, W, X};
constexpr sim::Swizzle kGr = {Y, X, Zero, One}, kA = {Zero, Zero, Zero, X};

constexpr Row kRows[] = {
    {VK_FORMAT_R4G4_UNORM_PACK8, 1, F4_4Unorm, kGr, kSample},
    {VK_FORMAT_A4R4G4B4_UNORM_PACK16, 1, F4_4_4_4Unorm, kBgra, kImage},
    {VK_FORMAT_A4B4G4R4_UNORM_PACK16, 1, F4_4_4_4Unorm, kRgba, kImage},
    {VK_FORMAT_R4G4B4A4_UNORM_PACK16, 1, F4_4_4_4Unorm, kAbgr, kImage},
    {VK_FORMAT_B4G4R4A4_UNORM_PACK16, 1, F4_4_4_4Unorm, kArgb, kImage},
    {VK_FORMAT_R5G6B5_UNORM_PACK16, 1, F5_6_5Unorm, kBgr, kImage},
    {VK_FORMAT_B5G6R5_UNORM_PACK16, 1, F5_6_5Unorm, kRgb, kImage},
    {VK_FORMAT_R5G5B5A1_UNORM_PACK16, 1, F5_5_5_1Unorm, kAbgr, kImage},
    {VK_FORMAT_B5G5R5A1_UNORM_PACK16, 1, F5_5_5_1Unorm, kArgb, kImage},
    {VK_FORMAT_A1R5G5B5_UNORM_PACK16, 1, F1_5_5_5Unorm, kBgra, kImage},
    {VK_FORMAT_A1B5G5R5_UNORM_PACK16_KHR, 1, F1_5_5_5Unorm, kRgba, kImage},
    {VK_FORMAT_A8_UNORM_KHR, 1, F8Unorm, kA},
    {VK_FORMAT_R8_UNORM, 6, F8Unorm, kR},
    {VK_FORMAT_R8_SRGB, 1, F8Srgb, kR, kColor},
    {VK_FORMAT_R8G8_UNORM, 6, F8_8Unorm, kRg},
    {VK_FORMAT_R8G8_SRGB, 1, F8_8Srgb, kRg, kColor},
    {VK_FORMAT_R8G8B8_UNORM, 6, F8Unorm, kRgb, kVertex, 3},
    {VK_FORMAT_B8G8R8_UNORM, 6, F8Unorm, kBgr, kVertex, 3},
    {VK_FORMAT_R8G8B8A8_UNORM, 6, F8_8_8_8Unorm, kRgba},
    {VK_FORMAT_R8G8B8A8_SRGB, 1, F8_8_8_8Srgb, kRgba, kColor},
    {VK_FORMAT_B8G8R8A8_UNORM, 6, F8_8_8_8Unorm, kBgra},
    {VK_FORMAT_B8G8R8A8_SRGB, 1, F8_8_8_8Srgb, kBgra, kColor},
    {VK_FORMAT_A8B8G8R8_UNORM_PACK32, 6, F8_8_8_8Unorm, kRgba},
    {VK_FORMAT_A8B8G8R8_SRGB_PACK32, 1, F8_8_8_8Srgb, kRgba, kColor},
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32, 6, F2_10_10_10Unorm, kBgra},
    {VK_FORMAT_A2B10G10R10_UNORM_PACK32, 6, F2_10_10_10Unorm, kRgba},
    {VK_FORMAT_R16_UNORM, 7, F16Unorm, kR},
    {VK_FORMAT_R16G16_UNORM, 7, F16_16Unorm, kRg},
    {VK_FORMAT_R16G16B16_UNORM, 7, F16Unorm, kRgb, kVertex, 3},
    {VK_FORMAT_R16G16B16A16_UNORM, 7, F16_16_16_16Unorm, kRgba},
    {VK_FORMAT_R32_UINT, 3, F32Uint, kR, kAny | kAtomics},
    {VK_FORMAT_R32G32_UINT, 3, F32_32Uint, kRg},
    {VK_FORMAT_R32G32B32_UINT, 3, F32_32_32Uint, kRgb, kBuffer | kSample},
    {VK_FORMAT_R32G32B32A32_UINT, 3, F32_32_32_32Uint, kRgba},
    {VK_FORMAT_R64_UINT, 3, F32_32Uint, kR, kVertex},
    {VK_FORMAT_R64G64_UINT, 3, F32_32Uint, kRg, kVertex, 2},
    {VK_FORMAT_R64G64B64_UINT, 3, F32_32Uint, kRgb, kVertex, 3},
    {VK_FORMAT_R64G64B64A64_UINT, 3, F32_32Uint, kRgba, kVertex, 4},
    {VK_FORMAT_B10G11R11_UFLOAT_PACK32, 1, F10_11_11Float, kRgb},
    {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, 1, F5_9_9_9Float, kRgb, kImage},
    {VK_FORMAT_D16_UNORM, 1, F16Unorm, kR, kDepthOnly},
    {VK_FORMAT_X8_D24_UNORM_PACK32, 1, F8_24Unorm, kR, kDepthOnly},
    {VK_FORMAT_D32_SFLOAT, 1, F32Float, kR, kDepthOnly},
    {VK_FORMAT_S8_UINT, 1, F8Uint, kR, kSample | kStencilPlane},
    {VK_FORMAT_D16_UNORM_S8_UINT, 1, F16Unorm, kR, kDepthStencil},
    {VK_FORMAT_D24_UNORM_S8_UINT, 1, F8_24Unorm, kR, kDepthStencil},
    {VK_FORMAT_D32_SFLOAT_S8_UINT, 1, F32Float, kR, kDepthStencil},
    {VK_FORMAT_BC1_RGB_UNORM_BLOCK, 2, Bc1Unorm, kRgb, kSample},
    {VK_FORMAT_BC1_RGBA_UNORM_BLOCK, 6, Bc1Unorm, kRgba, kSample},
    {VK_FORMAT_BC4_UNORM_BLOCK, 2, Bc4Unorm, kR, kSample},
    {VK_FORMAT_BC5_UNORM_BLOCK, 2, Bc5Unorm, kRg, kSample},
    {VK_FORMAT_BC6H_UFLOAT_BLOCK, 2, Bc6Ufloat, kRgb, kSample},
    {VK_FORMAT_BC7_UNORM_BLOCK, 2, Bc7Unorm, kRgba, kSample},
};

struct Format {
  TexelFormat texel;
  uint16_t uses = 0;
  uint8_t parts = 1;
};

Format look_up(VkFormat format) {
  for (const Row& row : kRows) {
    const uint32_t index = static_cast<uint32_t>(format) - row.first;
    if (index >= row.count) continue;
    const TexelFormat texel = {static_cast<sim::DataFormat>(static_cast<uint32_t>(row.data) + index), row.swizzle};
    const bool scaled =
        texel.info().kind == sim::NumericKind::Uscaled || texel.info().kind == sim::NumericKind::Sscaled;
    return {texel, static_cast<uint16_t>(scaled ? row.uses & kBuffer : row.uses), row.parts};
  }
  return {};
}

/// A format has the features if it has one of the uses.
using FeatureRule = std::pair<uint16_t, VkFormatFeatureFlags>;

constexpr FeatureRule kBufferRules[] = {
    {kVertex, VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT},
    {kUniformTexels, VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT},
    {kStorageTexels, VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT},
    {kAtomics, VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_ATOMIC_BIT},
};

constexpr FeatureRule kImageRules[] = {
    {kSample | kStore, VK_FORMAT_FEATURE_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_TRANSFER_DST_BIT},
    {kSample, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_BLIT_SRC_BIT |
                  VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT |
                  VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_MINMAX_BIT},
    {kRender, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT |
                  VK_FORMAT_FEATURE_BLIT_DST_BIT},
    {kDepthPlane | kStencilPlane, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_FORMAT_FEATURE_BLIT_DST_BIT},
    {kStore, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT},
    {kAtomics, VK_FORMAT_FEATURE_STORAGE_IMAGE_ATOMIC_BIT},
};

constexpr VkFormatFeatureFlags kNotForIntegers = VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT |
                                                 VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_MINMAX_BIT |
                                                 VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT;

VkFormatFeatureFlags features_of(uint16_t uses, std::span<const FeatureRule> rules) {
  VkFormatFeatureFlags features = 0;
  for (const auto& [use, given] : rules) features |= uses & use ? given : 0;
  return features;
}

}  // namespace

VkFormatProperties format_properties(VkFormat name) {
  Format format = look_up(name);
  if (!format.texel) return {};
  const sim::Hardware& hardware = sim::find_hardware(simulated_chip().name);
  if (format.texel.data == F5_9_9_9Float && !hardware.has(sim::Trait::SharedExponentStores)) format.uses = kSample;
  const sim::FormatInfo& info = format.texel.info();
  const VkFormatFeatureFlags image = features_of(format.uses, kImageRules) & ~(info.is_integer() ? kNotForIntegers : 0);
  return {image, info.bytes == 12 ? 0 : image, features_of(format.uses, kBufferRules)};
}

TexelFormat texel_format(VkFormat name, VkImageAspectFlags aspect) {
  const Format format = look_up(name);
  if (aspect & VK_IMAGE_ASPECT_COLOR_BIT)
    return format.parts > 1 || (format.uses & (kDepthPlane | kStencilPlane)) ? TexelFormat{} : format.texel;
  if (aspect & VK_IMAGE_ASPECT_DEPTH_BIT) return format.uses & kDepthPlane ? format.texel : TexelFormat{};
  return format.uses & kStencilPlane ? TexelFormat{F8Uint, kR} : TexelFormat{};
}

uint32_t attribute_bytes(VkFormat name) {
  const Format format = look_up(name);
  return format.texel ? format.texel.info().bytes * format.parts : 0;
}

}  // namespace kiln::vk
