// Works texel by texel, through the simulator's format conversions.
#include "vulkan/driver/commands/texel_ops.h"

#include <bit>
#include <cmath>
#include <utility>

namespace kiln::vk {
namespace {

using Color = std::array<float, 4>;

void for_each_row(const Texels& texels, auto visit) {
  for (uint32_t z = 0; z < texels.extent.depth; ++z)
    for (uint32_t y = 0; y < texels.extent.height; ++y) visit(y, z);
}

void for_each_pixel(const Texels& texels, auto visit) {
  for_each_row(texels, [&](uint32_t y, uint32_t z) {
    for (uint32_t x = 0; x < texels.extent.width; ++x) visit(x, y, z);
  });
}

size_t row_bytes(const Texels& texels) { return size_t{texels.extent.width} * texels.samples * texels.texel_bytes; }

void accumulate(Color& sum, const sim::Texel& texel, float weight) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += std::bit_cast<float>(texel[i]) * weight;
}

sim::Texel average_samples(const Texels& from, uint32_t x, uint32_t y, uint32_t z) {
  Color sum = {};
  for (uint32_t sample = 0; sample < from.samples; ++sample)
    accumulate(sum, from.read(x, y, z, sample), 1.0f / static_cast<float>(from.samples));
  return std::bit_cast<sim::Texel>(sum);
}

/// The two source texels along one axis that a destination texel takes, and the weight of the second.
struct Taps {
  std::array<uint32_t, 2> texels;
  float weight;
};

struct BlitAxis {
  int32_t from_start, from_end, to_start, to_end;
  uint32_t from_size;

  int32_t first() const { return std::min(to_start, to_end); }
  uint32_t count() const { return std::abs(to_end - to_start); }

  Taps taps(uint32_t index, VkFilter filter) const {
    const double centre =
        from_start + (first() + index + 0.5 - to_start) * (from_end - from_start) / (to_end - to_start);
    const double position = filter == VK_FILTER_LINEAR ? centre - 0.5 : std::floor(centre);
    const double low = std::floor(position);
    const auto clamp = [&](double texel) { return static_cast<uint32_t>(std::clamp<double>(texel, 0, from_size - 1)); };
    return {{clamp(low), clamp(low + 1)}, static_cast<float>(position - low)};
  }
};

sim::Texel filter_linear(const Texels& from, const std::array<Taps, 3>& taps) {
  Color sum = {};
  for (uint32_t corner = 0; corner < 8; ++corner) {
    float weight = 1;
    std::array<uint32_t, 3> at;
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const uint32_t side = corner >> axis & 1;
      weight *= side ? taps[axis].weight : 1 - taps[axis].weight;
      at[axis] = taps[axis].texels[side];
    }
    if (weight != 0) accumulate(sum, from.read(at[0], at[1], at[2]), weight);
  }
  return std::bit_cast<sim::Texel>(sum);
}

}  // namespace

Texels crop(Texels texels, VkOffset3D offset, VkExtent3D extent) {
  texels.place = texels.place + (texels.at(offset.x, offset.y, offset.z) - texels.place.host);
  texels.extent = extent;
  return texels;
}

Texels in_blocks(Texels texels) {
  const sim::ImageLayout layout = {.block_shift = std::exchange(texels.block_shift, 0)};
  texels.extent = {layout.blocks(texels.extent.width), layout.blocks(texels.extent.height), texels.extent.depth};
  return texels;
}

void copy_texels(const Texels& from, const Texels& to) {
  if (from.sample_map == to.sample_map) {
    for_each_row(to, [&](uint32_t y, uint32_t z) { std::memmove(to.at(0, y, z), from.at(0, y, z), row_bytes(to)); });
    return;
  }
  for_each_pixel(to, [&](uint32_t x, uint32_t y, uint32_t z) {
    for (uint32_t sample = 0; sample < to.samples; ++sample)
      std::memcpy(to.sample_at(x, y, z, sample), from.sample_at(x, y, z, sample), to.texel_bytes);
  });
}

void clear_texels(const Texels& to, VkImageAspectFlags aspect, const VkClearValue& value) {
  sim::Texel texel = std::bit_cast<sim::Texel>(value.color);
  if (aspect == VK_IMAGE_ASPECT_STENCIL_BIT) texel[0] = value.depthStencil.stencil & 0xff;
  std::array<uint8_t, sim::kMaxTexelBytes> encoded = {};
  to.encode(texel, encoded.data());
  std::vector<uint8_t> row(row_bytes(to));
  for (size_t i = 0; i < row.size(); i += to.texel_bytes) std::memcpy(&row[i], encoded.data(), to.texel_bytes);
  for_each_row(to, [&](uint32_t y, uint32_t z) { std::ranges::copy(row, to.at(0, y, z)); });
}

void resolve_texels(const Texels& from, const Texels& to, bool average) {
  average = average && !from.format.info().is_integer();
  for_each_pixel(to, [&](uint32_t x, uint32_t y, uint32_t z) {
    if (average) {
      to.encode(average_samples(from, x, y, z), to.at(x, y, z));
    } else {
      std::memcpy(to.at(x, y, z), from.sample_at(x, y, z, 0), to.texel_bytes);
    }
  });
}

void blit_texels(const Texels& from, const Corners& from_box, const Texels& to, const Corners& to_box,
                 VkFilter filter) {
  const BlitAxis across = {from_box[0].x, from_box[1].x, to_box[0].x, to_box[1].x, from.extent.width};
  const BlitAxis down = {from_box[0].y, from_box[1].y, to_box[0].y, to_box[1].y, from.extent.height};
  const BlitAxis deep = {from_box[0].z, from_box[1].z, to_box[0].z, to_box[1].z, from.extent.depth};
  const Texels target =
      crop(to, {across.first(), down.first(), deep.first()}, {across.count(), down.count(), deep.count()});
  for_each_pixel(target, [&](uint32_t x, uint32_t y, uint32_t z) {
    const std::array taps = {across.taps(x, filter), down.taps(y, filter), deep.taps(z, filter)};
    target.encode(filter == VK_FILTER_LINEAR ? filter_linear(from, taps)
                                             : from.read(taps[0].texels[0], taps[1].texels[0], taps[2].texels[0]),
                  target.at(x, y, z));
  });
}

}  // namespace kiln::vk
