// A sampler is its descriptor.
#include <bit>

#include "vulkan/driver/resources/image.h"

namespace kiln::vk {
namespace {

using namespace reg::sampler;

/// By VkSamplerAddressMode.
constexpr Clamp kClamps[] = {Clamp::Wrap, Clamp::Mirror, Clamp::LastTexel, Clamp::Border, Clamp::MirrorOnceLastTexel};

int32_t fixed_lod(float lod, float low, float high) {
  return static_cast<int32_t>(std::clamp(lod, low, high) * (1 << kLodFractionBits));
}

XyFilter filter(VkFilter filter, bool is_anisotropic) {
  if (is_anisotropic) return filter == VK_FILTER_LINEAR ? XyFilter::AnisoBilinear : XyFilter::AnisoPoint;
  return filter == VK_FILTER_LINEAR ? XyFilter::Bilinear : XyFilter::Point;
}

}  // namespace

Sampler::Sampler(Device& device, const VkSamplerCreateInfo& info) {
  const reg::SamplerFields& fields = device.gpu.layout().sampler;
  kClampX.set(descriptor, kClamps[info.addressModeU]);
  kClampY.set(descriptor, kClamps[info.addressModeV]);
  kClampZ.set(descriptor, kClamps[info.addressModeW]);
  kDepthCompareFunc.set(descriptor, info.compareEnable ? info.compareOp : VK_COMPARE_OP_NEVER);
  kForceUnnormalized.set(descriptor, info.unnormalizedCoordinates);
  kTruncCoord.set(descriptor, info.minFilter == VK_FILTER_NEAREST && info.magFilter == VK_FILTER_NEAREST);
  fields.min_lod.set(descriptor, fixed_lod(info.minLod, 0, 15));
  fields.max_lod.set(descriptor, fixed_lod(info.maxLod, 0, 15));
  kLodBias.set(descriptor, fixed_lod(info.mipLodBias, -16, 16));
  const uint32_t anisotropy = info.anisotropyEnable ? static_cast<uint32_t>(std::max(info.maxAnisotropy, 1.0f)) : 1;
  kMaxAnisoRatio.set(descriptor, std::bit_width(anisotropy) - 1);
  kXyMagFilter.set(descriptor, filter(info.magFilter, anisotropy > 1));
  kXyMinFilter.set(descriptor, filter(info.minFilter, anisotropy > 1));
  kDisableCubeWrap.set(descriptor, (info.flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT) != 0);
  if (const auto* reduction = find_in_chain<VkSamplerReductionModeCreateInfo>(
          info.pNext, VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO))
    kFilterMode.set(descriptor, reduction->reductionMode);
  kMipFilter.set(descriptor, info.mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR ? MipFilter::Linear : MipFilter::Point);
  // Vulkan has a float and an integer form of each colour; the chip tells them apart by the image's format.
  kBorderColorType.set(descriptor, info.borderColor / 2);
}

CommandTable sampler_commands() {
  return {KILN_COMMAND(vkCreateSampler, kCreate), KILN_COMMAND(vkDestroySampler, kDestroy)};
}

}  // namespace kiln::vk
