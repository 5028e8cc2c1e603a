#include "sim/amdgpu/color_format.h"

#include <fmt/core.h>

#include "isa/amd/registers/chip_layout.h"
#include "sim/fault.h"

namespace kiln::sim::amdgpu {
namespace {

// On every family, colour targets number their formats as Vega's image descriptors do, but for two.
DataFormat data_format(uint32_t format, uint32_t number_type) {
  constexpr uint32_t kSharedExponent = 24, kTargetSrgb = 6, kImageSrgb = 9;
  if (format == kSharedExponent) return DataFormat::F5_9_9_9Float;
  const reg::FormatFields& fields = reg::kVegaLayout.image.format;
  reg::ImageDescriptor descriptor = {};
  fields.data.set(descriptor, format);
  fields.number.set(descriptor, number_type == kTargetSrgb ? kImageSrgb : number_type);
  return reg::kVegaLayout.format(fields, descriptor);
}

// Which channel in memory is red, green, blue and alpha: by the count of channels, and then by COMP_SWAP.
Swizzle swapped_channels(uint32_t channels, uint32_t swap) {
  using enum Select;
  constexpr Swizzle kSwaps[4][4] = {
      {{X, Zero, Zero, One}, {Zero, X, Zero, One}, {Zero, Zero, X, One}, {Zero, Zero, Zero, X}},
      {{X, Y, Zero, One}, {X, Zero, Zero, Y}, {Y, X, Zero, One}, {Y, Zero, Zero, X}},
      {{X, Y, Z, One}, {X, Y, Zero, Z}, {Z, Y, X, One}, {Z, Y, Zero, X}},
      {{X, Y, Z, W}, {Z, Y, X, W}, {W, Z, Y, X}, {Y, Z, W, X}},
  };
  return kSwaps[channels - 1][swap];
}

}  // namespace

Surface color_surface_format(uint32_t format, uint32_t number_type, uint32_t component_swap) {
  const DataFormat data = data_format(format, number_type);
  const FormatInfo* info = find_format(data);
  if (!info || info->compression != Compression::None)
    throw Fault(fmt::format("CB_COLOR_INFO's FORMAT {} of NUMBER_TYPE {} is not modelled", format, number_type));
  return {.format = data, .swizzle = swapped_channels(info->channels, component_swap)};
}

}  // namespace kiln::sim::amdgpu
