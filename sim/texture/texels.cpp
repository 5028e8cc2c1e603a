#include "sim/texture/texels.h"

namespace kiln::sim {

LaneMask locate_texels(const ImageView& view, uint32_t level, const TexelPositions& at, LaneMask lanes,
                       LaneAddresses& addresses) {
  if (level < view.first_readable_level || level >= view.level_count) return 0;
  const LevelLayout part = view.levels[level];
  const ImageLayout layout = view.layout;
  const uint32_t layers = view.layer_count;
  const LaneValues &x = *at.x, &y = *at.y, &z = *at.z, &layer = *at.layer, &sample = *at.sample;
  const LaneMask inside = lanes_where(lanes, [&](size_t lane) {
    const auto below = [lane](const LaneValues& values, uint32_t limit) { return uint32_t{values[lane] < limit}; };
    return below(x, part.width) & below(y, part.height) & below(z, part.depth) & below(layer, layers) &
           below(sample, layout.samples);
  });

  const uint64_t start = view.address, layer_pitch = view.layer_pitch;
  for_whole_halves(inside, [&](size_t lane) {
    addresses[lane] = start + layout.texel_offset(part, x[lane], y[lane], 0, sample[lane]);
  });
  if (part.depth > 1) for_whole_halves(inside, [&](size_t lane) { addresses[lane] += z[lane] * part.slice_pitch; });
  if (layers > 1) for_whole_halves(inside, [&](size_t lane) { addresses[lane] += layer[lane] * layer_pitch; });
  return inside;
}

void read_texels(const ImageView& view, uint32_t level, const TexelPositions& at, LaneMask lanes, TexelMemory& memory,
                 TexelRows& texels) {
  const FormatInfo& format = *view.format;
  LaneAddresses addresses = {};
  const LaneMask inside = locate_texels(view, level, at, lanes, addresses);
  TexelRows words;
  memory.read(addresses, inside, format.bytes, words);
  if (format.compression == Compression::None && std::has_single_bit(inside)) {
    const unsigned lane = std::countr_zero(inside);
    const auto bytes = std::bit_cast<std::array<uint8_t, kMaxTexelBytes>>(texel_of(words, lane));
    const Texel texel = decode_texel(format, bytes.data());
    for (LaneValues& channel : texels) fill_lanes(channel, 0);
    return set_texel(texels, lane, texel);
  }
  if (format.compression == Compression::None) {
    decode_texels(format, words, inside, texels);
  } else {
    for_each_lane(inside, [&](unsigned lane) {
      const auto block = std::bit_cast<std::array<uint8_t, kMaxTexelBytes>>(texel_of(words, lane));
      set_texel(texels, lane, decode_block(format, block.data(), (*at.x)[lane], (*at.y)[lane]));
    });
  }
  for (LaneValues& channel : texels) copy_lanes(channel.data(), kAllZero.data(), whole_halves(lanes) & ~inside);
}

}  // namespace kiln::sim
