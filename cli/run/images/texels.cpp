#include "cli/run/images/texels.h"

#include <algorithm>
#include <bit>

#include "cli/run/codecs/codecs.h"
#include "cli/run/formats/numbers.h"
#include "cli/run/shader/image_formats.h"

namespace kiln::cli::run {
namespace {

/// The channel's type as it is stored, which for sRGB leaves the encoding alone.
Field as_stored(Field channel) {
  if (channel.numeric == Numeric::Srgb) channel.numeric = Numeric::Unorm;
  return channel;
}

/// The type of all channels, if the texels are a plain array of it.
std::optional<Field> plain_scalar(const cts::Layout& format) {
  const Field first = as_stored(format.channels[0]);
  for (uint32_t i = 0; i < format.channels.size(); ++i) {
    if (as_stored(format.channels[i]) != Field{i * first.bits, first.bits, first.numeric, i}) return std::nullopt;
  }
  return first.bits % 8 == 0 && first.numeric != Numeric::Snorm ? std::optional(first) : std::nullopt;
}

struct Level {
  size_t offset;
  VkExtent3D size;

  [[nodiscard]] size_t texels() const { return size_t{size.width} * size.height * size.depth; }
};

/// `to` is zero-filled. An integer texel is copied from one of its parents, since a mean of labels is no label.
void shrink_level(const cts::Layout& format, const uint8_t* from, VkExtent3D large, uint8_t* to, VkExtent3D small) {
  const bool averages = !is_integer(format.channels[0].numeric);
  const auto parents = [&](uint32_t size) { return averages && size > 1 ? 2U : 1U; };
  const uint32_t across = parents(large.width), down = parents(large.height),
                 count = across * down * parents(large.depth);
  for (size_t texel = 0; texel < Level{0, small}.texels(); ++texel) {
    const size_t x = texel % small.width, y = texel / small.width % small.height,
                 z = texel / small.width / small.height;
    for (const Field& channel : format.channels) {
      double sum = 0;
      for (uint32_t i = 0; i < count; ++i) {
        const size_t row = (2 * z + i / across / down) * large.height + 2 * y + i / across % down;
        sum += channel.load_scaled(from + (row * large.width + 2 * x + i % across) * format.size);
      }
      store_channel(channel, to + texel * format.size, sum / count);
    }
  }
}

}  // namespace

Bytes pack_texels(const Array& layers, const cts::Layout& format) {
  const bool encodes = format.channels[0].numeric == Numeric::Srgb && layers.scalar.is_float();
  if (const std::optional<Field> scalar = plain_scalar(format); scalar && !encodes)
    return convert_picture(layers, *scalar, format.channels.size()).bytes;
  const Array values = convert_picture(layers, kFloat, 4);
  Bytes bytes(values.count() / 4 * format.size);
  for (size_t texel = 0; texel < values.count() / 4; ++texel) {
    for (const Field& channel : format.channels) {
      const double value = kFloat.load(values.at(4 * texel + channel.component)).real;
      store_channel(encodes ? channel : as_stored(channel), &bytes[texel * format.size], value);
    }
  }
  return bytes;
}

Array unpack_texels(const cts::Buffer& image, std::span<const uint8_t> bytes, bool is_linear) {
  const cts::Layout& format = image.layout;
  const uint64_t channels = format.channels.size();
  const bool decodes = is_linear && format.channels[0].numeric == Numeric::Srgb;
  const std::optional<Field> scalar = decodes ? std::nullopt : plain_scalar(format);
  const Field unpacked = is_integer(format.channels[0].numeric) ? Field{0, 32, format.channels[0].numeric} : kFloat;
  const auto [width, height, depth] = image.extent;
  Array array = Array::make(scalar.value_or(unpacked), {uint64_t{depth} * image.layers, height, width, channels});
  if (scalar) std::copy_n(bytes.begin(), array.bytes.size(), array.bytes.begin());
  for (size_t texel = 0; !scalar && texel < array.count() / channels; ++texel) {
    for (const Field& channel : format.channels) {
      const double value = (decodes ? channel : as_stored(channel)).load_scaled(&bytes[texel * format.size]);
      store_channel(unpacked, array.at(channels * texel + channel.component), value);
    }
  }
  return array;
}

void add_mip_levels(cts::Buffer& image) {
  const size_t texel_bytes = image.layout.size;
  image.mip_levels = std::bit_width(std::max({image.extent.width, image.extent.height, image.extent.depth}));
  image.holds_every_level = true;
  Level large{0, image.extent};
  for (uint32_t level = 1; level < image.mip_levels; ++level) {
    const auto half = [](uint32_t size) { return std::max(size / 2, 1U); };
    const Level small{image.data.size(), {half(large.size.width), half(large.size.height), half(large.size.depth)}};
    image.data.resize(small.offset + small.texels() * image.layers * texel_bytes);
    for (size_t layer = 0; layer < image.layers; ++layer) {
      shrink_level(image.layout, &image.data[large.offset + layer * large.texels() * texel_bytes], large.size,
                   &image.data[small.offset + layer * small.texels() * texel_bytes], small.size);
    }
    large = small;
  }
  image.elements = image.data.size() / texel_bytes;
}

}  // namespace kiln::cli::run
