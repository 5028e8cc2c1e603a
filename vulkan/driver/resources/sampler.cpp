// A sampler is its descriptor.
#include "vulkan/driver/resources/image.h"

namespace kiln::vk {
namespace {

using namespace reg::sampler;

/// By VkSamplerAddressMode.
constexpr Clamp kClamps[] = {Clamp::Wrap, Clamp::Mirror, Clamp::LastTexel, Clamp::Border, Clamp::MirrorOnceLastTexel};

int32_t fixed_lod(float lod, float low, float high) {
  return static_cast<int32_t>(std::clamp(lod, low, high) * (1 << kLodFractionBits));
}

XyFilter filter(VkFilter filter) { return filter == VK_FILTER_LINEAR ? XyFilter::Bilinear : XyFilter::Point; }

}  // namespace

Sampler::Sampler(Device&, const VkSamplerCreateInfo& info) {
  kClampX.set(descriptor, kClamps[info.addressModeU]);
  kClampY.set(descriptor, kClamps[info.addressModeV]);
  kClampZ.set(descriptor, kClamps[info.addressModeW]);
  kDepthCompareFunc.set(descriptor, info.compareEnable ? info.compareOp : VK_COMPARE_OP_NEVER);
  kForceUnnormalized.set(descriptor, info.unnormalizedCoordinates);
  kTruncCoord.set(descriptor, info.minFilter == VK_FILTER_NEAREST && info.magFilter == VK_FILTER_NEAREST);
  kMinLod.set(descriptor, fixed_lod(info.minLod, 0, 15));
  kMaxLod.set(descriptor, fixed_lod(info.maxLod, 0, 15));
  kLodBias.set(descriptor, fixed_lod(info.mipLodBias, -16, 16));
  kXyMagFilter.set(descriptor, filter(info.magFilter));
  kXyMinFilter.set(descriptor, filter(info.minFilter));
  kMipFilter.set(descriptor, info.mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR ? MipFilter::Linear : MipFilter::Point);
  // Vulkan has a float and an integer form of each colour; the chip tells them apart by the image's format.
  kBorderColorType.set(descriptor, info.borderColor / 2);
}

CommandTable sampler_commands() {
  return {KILN_COMMAND(vkCreateSampler, kCreate), KILN_COMMAND(vkDestroySampler, kDestroy)};
}

}  // namespace kiln::vk
