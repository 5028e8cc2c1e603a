// The fields that trade quality for speed have the values that RADV gives them, so that a compiled-in sampler filters
// as the same sampler does in a descriptor set.
#include "isa/amd/sampler.h"

#include <algorithm>
#include <bit>

#include "isa/amd/registers/chip_layout.h"

namespace kiln::amd {

SamplerDescriptor sampler_descriptor(const enc::Chip& chip, const isa::SamplerState& sampler) {
  using namespace reg::sampler;
  constexpr reg::DescriptorField kAnisoThreshold{0, {16, 3}};
  constexpr reg::DescriptorField kAnisoBias{0, {21, 6}};
  constexpr reg::DescriptorField kVegaCompatMode{0, {31, 1}};
  constexpr reg::DescriptorField kVegaFilterPrecisionFix{2, {30, 1}};
  constexpr std::array kClamps = {Clamp::Wrap, Clamp::Mirror, Clamp::LastTexel, Clamp::Border,
                                  Clamp::MirrorOnceLastTexel};
  const bool is_vega = &chip.registers == &reg::kVegaLayout;
  const reg::SamplerFields& fields = chip.registers.sampler;
  const auto ratio = static_cast<uint32_t>(std::bit_width(sampler.max_anisotropy)) - 1;
  const auto filter = [&](bool is_linear) {
    if (ratio != 0) return is_linear ? XyFilter::AnisoBilinear : XyFilter::AnisoPoint;
    return is_linear ? XyFilter::Bilinear : XyFilter::Point;
  };
  const auto fixed = [](float lod, float low, float high) {
    return static_cast<int32_t>(std::clamp(lod, low, high) * (1 << kLodFractionBits));
  };

  SamplerDescriptor words{};
  kClampX.set(words, kClamps.at(sampler.address_modes[0]));
  kClampY.set(words, kClamps.at(sampler.address_modes[1]));
  kClampZ.set(words, kClamps.at(sampler.address_modes[2]));
  kMaxAnisoRatio.set(words, ratio);
  kAnisoThreshold.set(words, ratio / 2);
  kAnisoBias.set(words, ratio);
  const uint32_t perf_mip = ratio != 0 ? ratio + 6 : 0;
  fields.perf_mip_low.set(words, perf_mip);
  fields.perf_mip_high.set(words, perf_mip >> fields.perf_mip_low.bits.width);
  kDepthCompareFunc.set(words, sampler.compare_op);
  kForceUnnormalized.set(words, sampler.unnormalized);
  kTruncCoord.set(words, !sampler.linear_magnification && !sampler.linear_minification);
  kDisableCubeWrap.set(words, !sampler.seamless_cubes);
  kFilterMode.set(words, sampler.reduction);
  fields.min_lod.set(words, fixed(sampler.min_lod, 0, fields.highest_lod));
  fields.max_lod.set(words, fixed(sampler.max_lod, 0, fields.highest_lod));
  kLodBias.set(words, is_vega ? fixed(sampler.lod_bias, -16, 16) : fixed(sampler.lod_bias, -32, 31));
  kXyMagFilter.set(words, filter(sampler.linear_magnification));
  kXyMinFilter.set(words, filter(sampler.linear_minification));
  kMipFilter.set(words, sampler.linear_mipmaps ? MipFilter::Linear : MipFilter::Point);
  // Vulkan has a float and an integer form of each colour, which the chip tells apart by the image's format.
  kBorderColorType.set(words, sampler.border_color / 2);
  if (is_vega) {
    kVegaCompatMode.set(words, 1);
    kVegaFilterPrecisionFix.set(words, 1);
  }
  return words;
}

}  // namespace kiln::amd
