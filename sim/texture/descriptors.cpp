#include "sim/texture/descriptors.h"

#include <string>

#include "sim/fault.h"
#include "sim/texture/fmask.h"

namespace kiln::sim {
namespace {

using enum Select;

constexpr Swizzle kBorderSwizzles[] = {{X, Y, Z, W}, {X, W, Y, Z}, {W, Z, Y, X},
                                       {W, X, Y, Z}, {Z, Y, X, W}, {Y, X, W, Z}};

float lod_value(int32_t fixed_point) { return float(fixed_point) / (1 << reg::sampler::kLodFractionBits); }

uint32_t joined(reg::DescriptorField low, reg::DescriptorField high, const reg::ImageDescriptor& words) {
  return low.get(words) | high.get(words) << low.bits.width;
}

void require(bool condition, const char* problem) {
  if (!condition) throw Fault(problem);
}

void decode_format(const reg::ChipLayout& chip, const reg::ImageDescriptor& words, ImageView& view) {
  const bool is_fmask = has_fmask_format(chip.image.format, words);
  const auto format = is_fmask ? DataFormat::F32Uint : chip.format(chip.image.format, words);
  view.format = find_format(format);
  if (!view.format)
    throw Fault("image format " + std::to_string(chip.image.format.data.get(words)) + " is not simulated");
  view.clamps_reference = view.format->kind == NumericKind::Unorm || format == DataFormat::F32FloatClamp;
  for (uint32_t i = 0; i < 4; ++i) view.swizzle[i] = Select(reg::dst_sel(i).get(words));
  const uint32_t border_swizzle = chip.image.border_swizzle.get(words);
  require(border_swizzle < std::size(kBorderSwizzles), "the image descriptor's BC_SWIZZLE is reserved");
  view.border_swizzle = kBorderSwizzles[border_swizzle];
}

void decode_levels(const reg::ChipLayout& chip, const reg::ImageDescriptor& words, ImageView& view) {
  const uint32_t first = chip.image.base_level.get(words);
  uint32_t last = chip.image.last_level.get(words);
  if (view.type >= ImageDim::D2Msaa) {
    view.layout.samples = 1u << last;
    last = 0;
  } else {
    view.layout.levels = chip.image.max_mip.get(words) + 1;
  }
  require(first <= last && last < view.layout.levels, "the image descriptor's levels are not within 0..MAX_MIP");
  require(view.layout.levels <= view.levels.size(), "images with more than 16 levels are not simulated");
  view.level_count = last - first + 1;
  for (uint32_t level = first; level <= last; ++level) view.levels[level - first] = view.layout.level(level);
  view.min_lod =
      std::max(lod_value(int32_t(joined(chip.image.min_lod_low, chip.image.min_lod_high, words))) - float(first), 0.0f);
  view.first_readable_level = uint32_t(view.min_lod);
}

void decode_layers(const reg::ChipLayout& chip, const reg::ImageDescriptor& words, ImageView& view) {
  view.layer_pitch = view.layout.layer_pitch();
  view.layer_count = 1;
  if (view.type == ImageDim::D3) {
    require(chip.image.array_pitch.get(words) == 0, "views of some slices of a 3D image are not simulated");
    return;
  }
  const uint32_t first = chip.image.base_array.get(words), last = chip.image.depth.get(words);
  view.address += first * view.layer_pitch;
  if (view.type == ImageDim::D1 || view.type == ImageDim::D2 || view.type == ImageDim::D2Msaa) return;
  require(first <= last, "the image descriptor's BASE_ARRAY is beyond its last layer");
  view.layer_count = last - first + 1;
}

/// The higher bit of the field asks for anisotropy.
Filter xy_filter(uint32_t field) { return field & 1 ? Filter::Linear : Filter::Point; }

}  // namespace

ImageView decode_image(const reg::ChipLayout& chip, const std::array<uint32_t, 8>& words) {
  using namespace reg::image;
  ImageView view;
  if (chip.image.format.data.get(words) == 0) return view;
  require(kType.get(words) >= uint32_t(Type::D1), "the resource is not an image descriptor");
  require(!chip.image.resource_level.lacks(words), "the image descriptor's RESOURCE_LEVEL must be 1");
  require(!kSwMode.get(words) && !kCompressionEn.get(words), "tiled and compressed images are not simulated");

  decode_format(chip, words, view);
  view.type = ImageDim(kType.get(words) - uint32_t(Type::D1));
  view.address = (uint64_t{kBaseAddressHi.get(words)} << 32 | kBaseAddress.get(words)) * kImageAlignment;
  view.layout = {.texel_bytes = view.format->bytes,
                 .width = joined(chip.image.width_low, chip.image.width_high, words) + 1,
                 .height = chip.image.height.get(words) + 1,
                 .depth = view.type == ImageDim::D3 ? chip.image.depth.get(words) + 1 : 1,
                 .block_shift = view.format->block_shift()};
  decode_levels(chip, words, view);
  decode_layers(chip, words, view);
  return view;
}

Sampler decode_sampler(const reg::ChipLayout& chip, const std::array<uint32_t, 4>& words) {
  using namespace reg::sampler;
  const int32_t bias = int32_t(kLodBias.get(words) << 18) >> 18;
  const Sampler sampler = {
      .wrap = {Wrap(kClampX.get(words)), Wrap(kClampY.get(words)), Wrap(kClampZ.get(words))},
      .magnify = xy_filter(kXyMagFilter.get(words)),
      .minify = xy_filter(kXyMinFilter.get(words)),
      .depth_filter = Filter(kZFilter.get(words)),
      .mip_filter = Filter(kMipFilter.get(words)),
      .reduction = Reduction(kFilterMode.get(words)),
      .compare = CompareOp(kDepthCompareFunc.get(words)),
      .border = sim::BorderColor(kBorderColorType.get(words)),
      .unnormalized = kForceUnnormalized.get(words) != 0,
      .truncate = kTruncCoord.get(words) != 0,
      .seamless = !kDisableCubeWrap.get(words),
      .max_anisotropy = kXyMinFilter.get(words) & 2 ? float(1u << std::min(kMaxAnisoRatio.get(words), 4u)) : 1,
      .min_lod = lod_value(int32_t(chip.sampler.min_lod.get(words))),
      .max_lod = lod_value(int32_t(chip.sampler.max_lod.get(words))),
      .lod_bias = lod_value(bias),
  };
  for (Wrap wrap : sampler.wrap)
    require(wrap <= Wrap::MirrorOnce || wrap >= Wrap::Border, "the half-border wrap modes are not simulated");
  require(sampler.border <= sim::BorderColor::OpaqueWhite, "custom border colours are not simulated");
  require(sampler.depth_filter <= Filter::Linear && sampler.mip_filter <= Filter::Linear &&
              sampler.reduction <= Reduction::Max,
          "the sampler descriptor names a reserved filter");
  return sampler;
}

}  // namespace kiln::sim
